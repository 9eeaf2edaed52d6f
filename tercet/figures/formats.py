"""What can be chosen for any figure. Importing this does not load Matplotlib."""

from tercet.errors import Refusal

FORMATS = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf"}
# A journal's widths, in inches, so that text keeps its size in print.
WIDTHS = {"double": 7.2, "single": 3.5}
# Thumbnails stand apart with lines to their positions, or on a grid, or at their positions.
LAYOUTS = ("lines", "grid", "overlap")
DOTS_PER_INCH = 300
SCREEN_DOTS_PER_INCH = 110


def check_figure_options(kind: str, width: str) -> None:
    for name, value, known in [("format", kind, [*FORMATS]), ("width", width, [*WIDTHS])]:
        if value not in known:
            raise Refusal(f"A figure cannot have the {name} {value!r}. Use {', '.join(known)}.")
