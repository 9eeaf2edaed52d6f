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

# A journal's full page width, so that text keeps its size in print.
WIDTH_INCHES = 7.2
DOTS_PER_INCH = 300
SCREEN_DOTS_PER_INCH = 110
ACCENT = "#2450b8"
STYLE: dict[Any, Any] = {
    "font.size": 8,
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
    height: float
    # The user's words in the figure, which decide its fonts.
    texts: Sequence[str] = ()

    def render(self, kind: str, dots_per_inch: int = DOTS_PER_INCH) -> bytes:
        """`kind` is png, pdf or svg."""
        with self._open(kind) as figure:
            figure.savefig(content := io.BytesIO(), format=kind, dpi=dots_per_inch)
        return content.getvalue()

    def to_figure(self) -> Figure:
        with self._open("png") as figure:
            return figure

    @contextmanager
    def _open(self, kind: str) -> Iterator[Figure]:
        with _drawing:
            fonts = choose_fonts(self.texts)
            # Journals prefer Type 42, but PostScript outlines embedded that way are invisible.
            style: dict[Any, Any] = {"font.family": fonts.families, "pdf.fonttype": 42 if fonts.are_truetype else 3}
            if fonts.missing and kind == "svg":
                # As text instead of outlines, it is drawn with the reader's fonts.
                style = {"font.family": [*fonts.families, "sans-serif"], "svg.fonttype": "none"}
            with rc_context(STYLE | style):
                figure = NotebookFigure(figsize=(WIDTH_INCHES, self.height), layout="constrained")
                if fonts.missing and kind != "svg":
                    remark = NO_FONT.format(_describe_characters(fonts.missing))
                    figure.suptitle(remark, color="#a33a00", size=7, wrap=True)
                self.draw(figure)
                yield figure


def _describe_characters(characters: set[str]) -> str:
    first = min(characters)
    name = unicodedata.name(first, f"U+{ord(first):04X}")
    return name if len(characters) == 1 else f"{len(characters)} of the characters, such as {name}"
