"""Reads a drawn figure as a reader would: what it says, and what cannot be made out."""

from itertools import combinations
from unittest.mock import patch

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.offsetbox import AnnotationBbox
from matplotlib.text import Text

SMALLEST_TEXT = 5
# Letters are fitted to whole pixels, so a coarse picture would not measure them as print does.
DOTS_PER_INCH = 200


def list_drawn_texts(figure):
    """An axis also keeps labels that it does not draw."""
    drawn, draw = {}, Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            drawn[text] = None
        draw(text, renderer)

    figure.set_dpi(DOTS_PER_INCH)
    FigureCanvasAgg(figure)
    if figure.get_constrained_layout():
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
    with patch.object(Text, "draw", record):
        figure.draw_without_rendering()
    return list(drawn)


def list_faults(figure, expected=()):
    """Texts and thumbnails that overlap or are cut off, texts too small for print, and `expected` ones that lack."""
    texts = list_drawn_texts(figure)
    # A badge, in white, belongs on its thumbnail.
    boxes = [(repr(text.get_text()), text.get_window_extent()) for text in texts if text.get_color() != "white"]
    boxes += [("a thumbnail", one.offsetbox.get_window_extent()) for one in figure.findobj(AnnotationBbox)]
    # The box of a text has a little room around its letters.
    boxes = [(name, box.padded(-1)) for name, box in boxes]
    faults = [f"{one} covers {other}" for (one, a), (other, b) in combinations(boxes, 2) if a.overlaps(b)]
    faults += [f"{name} is cut off" for name, box in boxes if figure.bbox.count_contains(box.corners()) < 4]
    faults += [f"{text.get_text()!r} is too small" for text in texts if text.get_size() < SMALLEST_TEXT]
    written = ["".join(text.get_text().split()) for text in texts]
    return faults + [f"{one!r} lacks" for one in expected if not any("".join(one.split()) in text for text in written)]
