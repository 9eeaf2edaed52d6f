"""What can be chosen for any figure. Importing this does not load Matplotlib."""

from numbers import Integral
from typing import Any

from tercet.errors import Refusal

FORMATS = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf"}
# A journal's widths, in inches, so that text keeps its size in print.
WIDTHS = {"double": 7.2, "single": 3.5}
# Thumbnails stand apart with lines to their positions, or on a grid, or at their positions.
LAYOUTS = ("lines", "grid", "overlap")
FIRST_AXES = (1, 2)
DOTS_PER_INCH = 300
SCREEN_DOTS_PER_INCH = 110


class NoSuchAxes(Refusal):
    """A figure was asked for axes that its result does not have."""


def check_figure_options(kind: str, width: str) -> None:
    for name, value, known in [("format", kind, [*FORMATS]), ("width", width, [*WIDTHS])]:
        if value not in known:
            raise Refusal(f"A figure cannot have the {name} {value!r}. Use {', '.join(known)}.")


def check_axes(axes: Any, n_axes: int) -> tuple[int, int]:
    """From the two axes that someone chose, counted from 1, to their columns. The first two suit a scale too."""
    match axes:
        case [1, 2]:
            return 0, 1
        case [Integral() as across, Integral() as up] if across != up and {across, up} <= set(range(1, n_axes + 1)):
            return int(across) - 1, int(up) - 1
    if n_axes == 1:
        raise NoSuchAxes("This map has one dimension, so there are no axes to choose.")
    raise NoSuchAxes(f"Choose two different axes from 1 to {n_axes}.")
