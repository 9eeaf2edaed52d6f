"""Fits names of any length into a figure."""

import textwrap
import unicodedata
from collections import Counter
from collections.abc import Sequence

LINE_WIDTH = 26


def shorten_names(names: Sequence[str], width: int) -> list[str]:
    """Cut out the middle, since names differ at their ends. Names that would then look alike stay whole."""
    whole = ["".join(" " if unicodedata.category(c) == "Cc" else c for c in name) for name in names]
    short = [_shorten(name, width) for name in whole]
    counts = Counter(short)
    return [label if counts[label] == 1 else name for name, label in zip(whole, short, strict=True)]


def wrap_names(names: Sequence[str], n_lines: int = 3, width: int = LINE_WIDTH) -> list[str]:
    labels = shorten_names(names, n_lines * width)
    return [textwrap.fill(label, _count_fitting(label, width)) for label in labels]


def _shorten(name: str, width: int) -> str:
    length = _count_fitting(name, width)
    return name if len(name) <= length else f"{name[: length // 2]}…{name[1 - length // 2 :]}"


def _count_fitting(name: str, width: int) -> int:
    """Chinese, Japanese and Korean characters are twice as wide as Latin ones."""
    n_wide = sum(unicodedata.east_asian_width(character) in ("W", "F") for character in name)
    return width * len(name) // (len(name) + n_wide) if name else width
