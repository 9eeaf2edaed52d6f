"""How items are shown in a figure."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from PIL import Image

from tercet.figures.colours import Colouring
from tercet.figures.formats import DOTS_PER_INCH, LAYOUTS
from tercet.figures.labels import LINE_HEIGHT, fit_to

TILE_TEXT_SIZE = 6
N_SAMPLED = 12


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
    # The legend's title.
    coloured_by: str = ""

    # The index of an item to highlight with its neighbours.
    picked: int | None = None
    # For each item, if a fit had features: whether they alone placed it.
    predicted: Sequence[bool] = ()
    # The indices of items to frame and number, in that order.
    numbered: Sequence[int] = ()
    layout: str = LAYOUTS[0]

    def find_thumbnail(self, index: int) -> bytes | None:
        return self.thumbnails[index] if self.thumbnails else None

    def measure_shape(self, indices: Sequence[int]) -> np.ndarray:
        """The typical width and height of these items' thumbnails, where the longer is 1."""
        contents = filter(None, map(self.find_thumbnail, indices[:N_SAMPLED]))
        ratios = [np.divide(*Image.open(io.BytesIO(content)).size) for content in contents]
        ratio = np.clip(np.median(ratios or [1]), 1 / 2, 2)
        return np.array([ratio, 1]) / max(ratio, 1)

    @property
    def legend(self) -> list[tuple[str, str]]:
        return self.colouring.legend if self.colouring else []


def place_thumbnail(
    axes: Axes,
    content: bytes | None,
    point: Any,
    size: Any,
    colour: str | None,
    shift: tuple[float, float] = (0, 0),
    opacity: float = 1,
    is_dashed: bool = False,
) -> None:
    """`size` is the side of a square to fit it into, or a width and a height. It and `shift` are in points."""
    if content:
        image = Image.open(io.BytesIO(content))
        side = float(min(np.divide(size, image.size)) * max(image.size))
        # A vector file holds every pixel that it is given.
        image.thumbnail((ceil(side / 72 * DOTS_PER_INCH),) * 2)
        box = OffsetImage(np.asarray(image), zoom=side / max(image.size), interpolation="none", alpha=opacity)
        frame = {
            "edgecolor": colour or "black",
            "linewidth": min(2.5, side / 9),
            "alpha": opacity,
            "linestyle": (0, (1.5, 1)) if is_dashed else "-",
        }
        has_frame = bool(colour) or is_dashed
        placed = AnnotationBbox(box, point, shift, boxcoords="offset points", frameon=has_frame, pad=0, bboxprops=frame)
        placed.set_annotation_clip(False)
        axes.add_artist(placed).set_in_layout(any(shift))


def place_tile(
    axes: Axes, marks: Marks, index: int, point: Any, size: tuple[float, float], colour: str | None = None
) -> None:
    """An item in a cell of this size, in points: its thumbnail, or else its name."""
    if thumbnail := marks.find_thumbnail(index):
        place_thumbnail(axes, thumbnail, point, size, colour)
    else:
        n_lines = max(1, int((size[1] - 4) / (LINE_HEIGHT * TILE_TEXT_SIZE)))
        name = fit_to(marks.names[index], (size[0] - 2) / 72, TILE_TEXT_SIZE, n_lines)
        frame = {"facecolor": "#eef1f6", "edgecolor": colour or "none", "linewidth": 1.5, "pad": 2}
        axes.text(point[0], point[1], name, ha="center", va="center", size=TILE_TEXT_SIZE, bbox=frame, in_layout=False)
