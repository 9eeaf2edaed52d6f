from typing import NamedTuple


class Statement(NamedTuple):
    """A page shows the answer in bold."""

    answer: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.answer} {self.detail}".strip()
