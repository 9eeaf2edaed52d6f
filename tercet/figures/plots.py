"""A figure in Tercet's style and fonts, as a file or as an object to change."""

import io
import threading
import unicodedata
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from tercet.figures.fonts import choose_fonts
from tercet.figures.formats import DOTS_PER_INCH, SCREEN_DOTS_PER_INCH, WIDTHS
from tercet.figures.labels import TITLE_SIZE, measure_text, wrap_to

ACCENT = "#2450b8"
QUIET = "#9aa0ab"
GREY = "#565e6e"
# Set against the accent, in figures that have no categories.
CONTRAST = "#d55e00"
TEXT_SIZE = 8
STYLE: dict[Any, Any] = {
    "font.size": TEXT_SIZE,
    "axes.titlesize": TITLE_SIZE,
    "figure.titlesize": TITLE_SIZE,
    # Fitted to pixels, a text would be wider than it was measured.
    "text.hinting": "no_hinting",
    "svg.fonttype": "none",
    "text.parse_math": False,
    "axes.formatter.use_mathtext": False,
}

NO_FONT = "No installed font has {}. The SVG figure keeps such text; for PNG and PDF, install the Noto fonts."

# The figure itself says so, with NO_FONT.
warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
# Matplotlib's style and fonts are shared by all threads.
_drawing = threading.Lock()


class NotebookFigure(Figure):
    """Jupyter shows it although pyplot does not know it."""

    def _repr_png_(self) -> bytes:
        self.savefig(content := io.BytesIO(), format="png", dpi=SCREEN_DOTS_PER_INCH)
        return content.getvalue()


@dataclass(frozen=True)
class Plot:
    draw: Callable[[Figure], None]
    # In inches. It may depend on the width.
    height: float | Callable[[float], float]
    # The user's words in the figure, which decide its fonts.
    texts: Sequence[str] = ()
    # Whose answers it shows, if a study has several conditions.
    condition: str = ""

    def render(self, kind: str, dots_per_inch: int = DOTS_PER_INCH, *, width: str = "double") -> bytes:
        """`kind` is png, pdf or svg."""
        with self._open(kind, WIDTHS[width]) as figure:
            figure.savefig(content := io.BytesIO(), format=kind, dpi=dots_per_inch)
        return content.getvalue()

    def to_figure(self, width: str = "double") -> Figure:
        with self._open("png", WIDTHS[width]) as figure:
            return figure

    @contextmanager
    def _open(self, kind: str, width: float) -> Iterator[Figure]:
        with _drawing:
            fonts = choose_fonts([*self.texts, self.condition])
            # Journals prefer Type 42, but PostScript outlines embedded that way are invisible.
            style: dict[Any, Any] = {"font.family": fonts.families, "pdf.fonttype": 42 if fonts.are_truetype else 3}
            if kind == "svg":
                # Its text is drawn with the reader's fonts.
                style["font.family"] = [*fonts.families, "sans-serif"]
            with rc_context(STYLE | style):
                height = self.height(width) if callable(self.height) else self.height
                lines = [f"Condition: {self.condition}"] if self.condition else []
                if fonts.missing and kind != "svg":
                    lines.append(NO_FONT.format(_describe_characters(fonts.missing)))
                heading = "\n".join(wrap_to(line, width - 0.2, TEXT_SIZE) for line in lines)
                if heading:
                    height += measure_text(heading, TEXT_SIZE)[1] / 72 + 0.08
                figure = NotebookFigure(figsize=(width, height), layout="constrained")
                if heading:
                    figure.suptitle(heading, x=0.045 / width, ha="left", color=GREY, size=TEXT_SIZE)
                self.draw(figure)
                yield figure


def is_narrow(width: float) -> bool:
    return width < WIDTHS["double"]


def _describe_characters(characters: set[str]) -> str:
    first = min(characters)
    name = unicodedata.name(first, f"U+{ord(first):04X}")
    return name if len(characters) == 1 else f"{len(characters)} of the characters, such as {name}"
