"""What all conversions of an uploaded file have in common."""

from typing import NamedTuple

from tercet.errors import Refusal


class Encoded(NamedTuple):
    content: bytes
    extension: str


def check_size(size: int, most: int) -> None:
    if size == 0:
        raise Refusal("The file is empty.")
    if size > most:
        raise Refusal(f"It is larger than {most // 10**6:,} MB.")
