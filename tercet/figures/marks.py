"""How items are shown in a figure."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from PIL import Image

from tercet.figures.colours import Colouring

MAX_LABELS = 120
MAX_THUMBNAILS = 400


@dataclass(frozen=True)
class Marks:
    """How items are shown: by thumbnail where there is one, otherwise as named dots."""

    names: Sequence[str]
    thumbnails: Sequence[bytes | None] = ()
    colouring: Colouring | None = None

    # The index of an item to highlight with its neighbours.
    picked: int | None = None
    # For each item, if a fit had features: whether they alone placed it.
    predicted: Sequence[bool] = ()

    def find_thumbnail(self, index: int) -> bytes | None:
        return self.thumbnails[index] if self.thumbnails else None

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
    if content:
        image = Image.open(io.BytesIO(content))
        box = OffsetImage(np.asarray(image), zoom=side / max(image.size), interpolation="none", alpha=opacity)
        frame = {
            "edgecolor": colour or "black",
            "linewidth": 2.5,
            "alpha": opacity,
            "linestyle": (0, (1.5, 1)) if is_dashed else "-",
        }
        has_frame = bool(colour) or is_dashed
        options: dict[str, Any] = {"frameon": has_frame, "pad": 0, "bboxprops": frame, "annotation_clip": False}
        axes.add_artist(AnnotationBbox(box, point, box_alignment=corner, **options))
