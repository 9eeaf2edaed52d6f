"""Fits names of any length into a figure. Measuring uses the fonts of the figure that is being drawn."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

LINE_WIDTH = 26
TITLE_SIZE = 9
# In ems.
LINE_HEIGHT = 1.2
# File names and models' names have no spaces, so a line may also end after one of these signs.
PIECE = re.compile(r"[^_/-]*[_/-]+|[^_/-]+")


def shorten_names(names: Sequence[str], width: int) -> list[str]:
    """Cut out the middle, since names differ at their ends. Names that would then look alike stay whole."""
    whole = [_clean(name) for name in names]
    short = [_shorten(name, _count_fitting(name, width)) for name in whole]
    counts = Counter(dict(zip(whole, short, strict=True)).values())
    return [label if counts[label] == 1 else name for name, label in zip(whole, short, strict=True)]


def wrap_names(names: Sequence[str], n_lines: int = 3, width: int = LINE_WIDTH) -> list[str]:
    labels = shorten_names(names, n_lines * width)
    return [_wrap(label, lambda line: len(line) <= _count_fitting(line, width)) for label in labels]


def wrap_to(text: str, inches: float, size: float = TITLE_SIZE) -> str:
    return _wrap(_clean(text), lambda line: measure_text(line, size)[0] <= 72 * inches)


def fit_to(text: str, inches: float, size: float, n_lines: int = 1, weight: str = "normal") -> str:
    """Wrap a text, and cut out as much of its middle as these lines have no room for."""
    text = _clean(text)
    # No letter is narrower than a quarter of an em.
    length = min(len(text), int(4 * n_lines * 72 * inches / size))
    while True:
        wrapped = _wrap(_shorten(text, length), lambda line: measure_text(line, size, weight)[0] <= 72 * inches)
        if wrapped.count("\n") < n_lines or length <= 4:
            return wrapped
        length -= max(1, length // 10)


def measure_text(text: str, size: float, weight: str = "normal") -> tuple[float, float]:
    """Its width and height in points."""
    font, lines = FontProperties(size=size, weight=weight), text.split("\n")
    widths = [text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in lines]
    return max(widths), LINE_HEIGHT * size * len(lines)


def _wrap(text: str, fits: Callable[[str], bool]) -> str:
    if fits(text):
        return text
    lines = [""]
    for word in text.split():
        for number, part in enumerate(_split_word(word, fits)):
            joined = f"{lines[-1]} {part}".lstrip() if number == 0 else lines[-1] + part
            if not lines[-1] or fits(joined):
                lines[-1] = joined
            else:
                lines.append(part)
    return "\n".join(lines)


def _split_word(word: str, fits: Callable[[str], bool]) -> list[str]:
    """Between letters only as a last resort."""
    if fits(word):
        return [word]
    return [part for piece in PIECE.findall(word) for part in ([piece] if fits(piece) else piece)]


def _clean(name: str) -> str:
    return "".join(" " if unicodedata.category(character) == "Cc" else character for character in name)


def _shorten(name: str, length: int) -> str:
    return name if len(name) <= length else f"{name[: length // 2]}…{name[1 - length // 2 :]}"


def _count_fitting(name: str, width: int) -> int:
    """Chinese, Japanese and Korean characters are twice as wide as Latin ones."""
    n_wide = sum(unicodedata.east_asian_width(character) in ("W", "F") for character in name)
    return width * len(name) // (len(name) + n_wide) if name else width
