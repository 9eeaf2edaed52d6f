"""How items are shown in a figure."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import ceil
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from PIL import Image

from tercet.figures.colours import Colouring
from tercet.figures.formats import DOTS_PER_INCH, LAYOUTS
from tercet.figures.labels import wrap_names

MAX_LABELS = 120
MAX_THUMBNAILS = 400


class LazyThumbnails(Sequence[bytes | None]):
    """A figure may need ten of ten thousand."""

    def __init__(self, n_items: int, read: Callable[[int], bytes | None]) -> None:
        self._indices, self._read = range(n_items), cache(read)

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        return self._read(self._indices[index])


@dataclass(frozen=True)
class Marks:
    """How items are shown: by thumbnail where there is one, otherwise by name."""

    names: Sequence[str]
    thumbnails: Sequence[bytes | None] = ()
    colouring: Colouring | None = None

    # The index of an item to highlight with its neighbours.
    picked: int | None = None
    # For each item, if a fit had features: whether they alone placed it.
    predicted: Sequence[bool] = ()
    # The indices of items to frame and number, in that order.
    numbered: Sequence[int] = ()
    layout: str = LAYOUTS[0]

    def find_thumbnail(self, index: int) -> bytes | None:
        return self.thumbnails[index] if self.thumbnails else None

    def for_all_items(self) -> Self:
        """For a figure that shows every item. Too many thumbnails would be too small to recognise."""
        return self if len(self.names) <= MAX_THUMBNAILS else replace(self, thumbnails=())

    @property
    def legend(self) -> list[tuple[str, str]]:
        return self.colouring.legend if self.colouring else []


def place_thumbnail(
    axes: Axes,
    content: bytes | None,
    point: Any,
    side: float,
    colour: str | None,
    corner: Any = (0.5, 0.5),
    opacity: float = 1,
    is_dashed: bool = False,
) -> None:
    """`side` is in points."""
    if content:
        image = Image.open(io.BytesIO(content))
        # A vector file holds every pixel that it is given.
        image.thumbnail((ceil(side / 72 * DOTS_PER_INCH),) * 2)
        box = OffsetImage(np.asarray(image), zoom=side / max(image.size), interpolation="none", alpha=opacity)
        frame = {
            "edgecolor": colour or "black",
            "linewidth": min(2.5, side / 8),
            "alpha": opacity,
            "linestyle": (0, (1.5, 1)) if is_dashed else "-",
        }
        has_frame = bool(colour) or is_dashed
        placed = AnnotationBbox(
            box, point, box_alignment=corner, frameon=has_frame, pad=0, bboxprops=frame, annotation_clip=False
        )
        axes.add_artist(placed).set_in_layout(corner != (0.5, 0.5))


def place_tile(axes: Axes, marks: Marks, index: int, point: Any, side: float, colour: str | None = None) -> None:
    """An item in a square of its own: its thumbnail, or else its name."""
    if thumbnail := marks.find_thumbnail(index):
        place_thumbnail(axes, thumbnail, point, side, colour)
    else:
        [name] = wrap_names([marks.names[index]], max(1, int(side / 8)), max(4, int(side / 3.7)))
        frame = {"facecolor": "#eef1f6", "edgecolor": colour or "none", "linewidth": 1.5, "pad": 2}
        axes.text(point[0], point[1], name, ha="center", va="center", size=6, bbox=frame, in_layout=False)
