"""Pictures of results, as SVG, PDF or PNG."""

import io
import threading
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from adjustText import adjust_text
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.patches import Ellipse, Patch
from PIL import Image
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from tercet.figures.colours import Colouring
from tercet.figures.fonts import choose_fonts
from tercet.figures.labels import shorten_names, wrap_names

MAX_LABELS = 120
MAX_THUMBNAILS = 400
MAX_TICK_WIDTH = 44
MAX_CELLS = 1_000
PANELS_PER_ROW = 2
# A journal's full page width, so that text keeps its size in print.
WIDTH_INCHES = 7.2
DOTS_PER_INCH = 300
ACCENT = "#2450b8"
# These five are as on the page, in static/js/maps.
PICKED = "#d55e00"
FADED = 0.25
N_NEIGHBOURS = 6
MAX_LANES = 8
LANES_PER_WIDTH = 13
# A normal distribution in the plane has 95% of its mass within this many deviations.
REGION_RADIUS = 2.448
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


@dataclass(frozen=True)
class Marks:
    """How items are shown: by thumbnail where there is one, otherwise as named dots."""

    names: Sequence[str]
    thumbnails: Sequence[bytes | None] = ()
    colouring: Colouring | None = None

    # The index of an item to highlight with its neighbours.
    picked: int | None = None

    def find_thumbnail(self, index: int) -> bytes | None:
        return self.thumbnails[index] if self.thumbnails else None

    @property
    def legend(self) -> list[tuple[str, str]]:
        return self.colouring.legend if self.colouring else []


def draw_maps(
    marks: Marks, maps: np.ndarray, titles: Sequence[str], kind: str = "png", regions: np.ndarray | None = None
) -> bytes:
    """Draw each map's first two axes. An item at NaN is left out."""
    n_columns, n_axes = min(len(maps), PANELS_PER_ROW), maps.shape[2]
    n_rows, side = ceil(len(maps) / n_columns), WIDTH_INCHES / n_columns
    flat = maps[:, :, :2] if n_axes > 1 else np.array([_spread_over_lanes(line) for line in maps[:, :, 0]])
    width, height = np.nanmax(np.nanmax(flat, axis=1) - np.nanmin(flat, axis=1), axis=0)
    shape = float(np.clip(height / max(width, 1e-9), 0.55, 1))
    highlights = [_find_highlighted(positions, marks.picked) for positions in maps]
    names, named = wrap_names(marks.names), [_list_named(marks, *both) for both in zip(flat, highlights, strict=True)]
    legend = wrap_names([label for label, _ in marks.legend])
    legend_columns = min(5, 110 // (8 + max((len(line) for text in legend for line in text.split("\n")), default=0)))
    legend_lines = sum(1 + label.count("\n") for label in legend) / legend_columns
    captions = [_describe_highlight(marks, highlighted) for highlighted in highlights]

    def draw(figure: Figure) -> None:
        thumbnail_points = min(36, 0.5 * 72 * side * (shape / len(marks.names)) ** 0.5)
        for number, (points, title) in enumerate(zip(flat, titles, strict=True)):
            axes = figure.add_subplot(n_rows, n_columns, number + 1, xticks=[], yticks=[], xlabel=captions[number])
            remark = {1: ", 1 dimension: only left to right counts", 2: ""}.get(n_axes, f", 2 of {n_axes} dimensions")
            axes.set_title(title + remark, loc="left")
            axes.set_aspect("equal", adjustable="datalim")
            if n_axes == 1:
                axes.vlines(points[:, 0], 0, points[:, 1], colors="#c4c8d0", linewidths=0.4, zorder=0)
                axes.axhline(0, color="#9aa0ab", linewidth=0.6, zorder=0)
            _draw_items(axes, marks, points, thumbnail_points, highlights[number])
            if regions is not None:
                _draw_regions(axes, points, regions, highlights[number])
        if legend:
            handles = [Patch(color=colour) for _, colour in marks.legend]
            figure.legend(handles, legend, loc="outside lower center", ncols=legend_columns, frameon=False)
        if any(named):
            # Labels move apart in pixels, so the layout must be final first.
            FigureCanvasAgg(figure).draw()
            figure.set_layout_engine("none")
            for axes, points, indices, highlighted in zip(figure.axes, flat, named, highlights, strict=True):
                _name_points(axes, {index: names[index] for index in indices}, points, highlighted)

    texts = [*titles, *legend, *captions, *(names[index] for indices in named for index in indices)]
    return _render(draw, n_rows * side * shape + 0.4 + 0.16 * legend_lines, kind, texts)


def order_by_clusters(distances: np.ndarray) -> np.ndarray:
    known = np.nan_to_num(squareform(distances, checks=False), nan=1)
    return leaves_list(linkage(known, "average", optimal_ordering=len(distances) <= MAX_THUMBNAILS))


def draw_distances(marks: Marks, distances: np.ndarray, order: np.ndarray, kind: str = "png") -> bytes:
    """A heatmap in this order. Of very many items it shows an even selection."""
    shown = order[:: ceil(len(order) / MAX_CELLS)]
    has_room, has_thumbnails = len(shown) <= MAX_LABELS, bool(marks.thumbnails) and all(marks.thumbnails)
    labels = shorten_names([marks.names[i] for i in shown], MAX_TICK_WIDTH) if has_room and not has_thumbnails else []

    # Long names must leave room for the cells.
    font_size = min(8, 340 / len(shown), 260 / max([1, *map(len, labels)]))

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        colours = colormaps["viridis"].with_extremes(bad="#d0d0d0")
        # A few extreme pairs would leave all others one colour.
        largest = np.nanquantile(squareform(distances, checks=False), 0.98)
        image = axes.imshow(distances[np.ix_(shown, shown)], cmap=colours, vmax=largest, interpolation="none")
        figure.colorbar(image, label="Distance (mean 1)", shrink=0.7, extend="max")
        axes.set_title("Distances" + ("; grey pairs are unknown" if np.isnan(distances).any() else ""), loc="left")
        axes.set_xticks(range(len(labels)), labels, rotation=90, fontsize=font_size)
        axes.set_yticks(range(len(labels)), labels, fontsize=font_size)
        for place, index in enumerate(shown if has_room and has_thumbnails else []):
            for point, corner in [((-0.5, place), (1.1, 0.5)), ((place, len(shown) - 0.5), (0.5, 1.1))]:
                _place_thumbnail(axes, marks.thumbnails[index], point, min(36, 390 / len(shown)), None, corner)

    return _render(draw, 6.2, kind, labels)


def draw_curve(points: Sequence[dict[str, float]], kind: str) -> bytes:
    def draw(figure: Figure) -> None:
        axes = figure.add_subplot(xlabel="Answers fitted", ylabel="Held-out accuracy")
        sizes, means, errors = (
            np.array([point[name] for point in points]) for name in ("n_answers", "accuracy", "standard_error")
        )
        axes.errorbar(sizes, means, 1.96 * errors, fmt="o-", color=ACCENT, capsize=2, label="Map, with 95% interval")
        axes.axhline(0.5, color="black", linestyle=":", label="Chance")
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside lower center", ncols=2, frameon=False)

    return _render(draw, 3.6, kind)


def _spread_over_lanes(line: np.ndarray) -> np.ndarray:
    """On one line the items would cover each other, so those next in order stand at different heights."""
    n_lanes = min(MAX_LANES, ceil(np.isfinite(line).sum() / 4))
    ranks = line.argsort(kind="stable").argsort()
    heights = (1 + ranks % n_lanes) * (np.nanmax(line) - np.nanmin(line)) / LANES_PER_WIDTH
    return np.column_stack([line, np.where(np.isnan(line), np.nan, heights)])


def _find_highlighted(positions: np.ndarray, picked: int | None) -> list[int]:
    """The picked item, then its neighbours in all dimensions."""
    if picked is None or np.isnan(positions[picked, 0]):
        return []
    gaps = np.linalg.norm(positions - positions[picked], axis=1)
    others = [index for index in gaps.argsort(kind="stable").tolist() if index != picked and np.isfinite(gaps[index])]
    return [picked, *others[:N_NEIGHBOURS]]


def _describe_highlight(marks: Marks, highlighted: list[int]) -> str:
    if marks.picked is None:
        return ""
    [name] = shorten_names([marks.names[marks.picked]], 32)
    return f"{name} and its {len(highlighted) - 1} nearest" if highlighted else f"{name} is not on this map"


def _list_named(marks: Marks, points: np.ndarray, highlighted: list[int]) -> list[int]:
    dots = [index for index, point in enumerate(points) if not (np.isnan(point[0]) or marks.find_thumbnail(index))]
    return dots if len(dots) <= MAX_LABELS else [index for index in dots if index in highlighted]


def _draw_items(axes: Axes, marks: Marks, points: np.ndarray, thumbnail_points: float, highlighted: list[int]) -> None:
    colours = marks.colouring.colours if marks.colouring else None
    size, fills = min(16, max(2, 4_000 / len(points))), np.array(colours or [ACCENT] * len(points))
    dots = [index for index in range(len(points)) if not marks.find_thumbnail(index)]
    x, y = points.T
    axes.scatter(x[dots], y[dots], s=size, c=fills[dots], linewidths=0, alpha=FADED if highlighted else 1)
    if highlighted:
        axes.scatter(x[highlighted], y[highlighted], s=24, c=fills[highlighted], linewidths=0)
        axes.scatter(x[marks.picked], y[marks.picked], s=90, facecolors="none", edgecolors=PICKED, linewidths=1.5)
    # Equal scales may eat into margins, but never into the limits of the data.
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    axes.update_datalim([low - 0.08 * (high - low), high + 0.08 * (high - low)])
    axes.margins(0.02)
    # What is drawn last lies on top.
    for index in [*(index for index in range(len(marks.thumbnails)) if index not in highlighted), *highlighted[::-1]]:
        side, colour = thumbnail_points, colours[index] if colours else None
        if index in highlighted:
            side, colour = (max(1.3 * side, 22), PICKED) if index == marks.picked else (max(side, 14), colour)
        if not np.isnan(points[index, 0]):
            opacity = _choose_opacity(index, highlighted)
            _place_thumbnail(axes, marks.find_thumbnail(index), tuple(points[index]), side, colour, opacity=opacity)


def _choose_opacity(index: int, highlighted: list[int]) -> float:
    return FADED if highlighted and index not in highlighted else 1


def _place_thumbnail(
    axes: Axes,
    content: bytes | None,
    point: Any,
    side: float,
    colour: str | None,
    corner: Any = (0.5, 0.5),
    opacity: float = 1,
) -> None:
    if content:
        image = Image.open(io.BytesIO(content))
        box = OffsetImage(np.asarray(image), zoom=side / max(image.size), interpolation="none", alpha=opacity)
        frame = {"edgecolor": colour, "linewidth": 2.5, "alpha": opacity}
        options: dict[str, Any] = {"frameon": bool(colour), "pad": 0, "bboxprops": frame, "annotation_clip": False}
        axes.add_artist(AnnotationBbox(box, point, box_alignment=corner, **options))


def _draw_regions(axes: Axes, points: np.ndarray, regions: np.ndarray, highlighted: list[int]) -> None:
    planar = regions[:, :2, :2] if regions.shape[1] > 1 else np.pad(regions, [(0, 0), (0, 1), (0, 1)])
    for index, (point, variances, directions) in enumerate(zip(points, *np.linalg.eigh(planar), strict=True)):
        height, width = 2 * REGION_RADIUS * np.sqrt(variances.clip(0))
        angle = np.degrees(np.arctan2(directions[1, 1], directions[0, 1]))
        opacity = _choose_opacity(index, highlighted[:1])
        fill, edge = (ACCENT, 0.08 * opacity), (ACCENT, 0.4 * opacity)
        axes.add_patch(Ellipse(point, width, height, angle=angle, facecolor=fill, edgecolor=edge, lw=0.5))


def _name_points(axes: Axes, names: dict[int, str], points: np.ndarray, highlighted: list[int]) -> None:
    if not names:
        return
    x, y = points[list(names)].T
    labels = [
        axes.text(points[index, 0], points[index, 1], name, fontsize=6.5, alpha=_choose_opacity(index, highlighted))
        for index, name in names.items()
    ]
    leaders = {"arrowstyle": "-", "color": "#9aa0ab", "linewidth": 0.4, "shrinkA": 0}
    adjust_text(labels, x, y, ax=axes, iter_lim=100, expand=(1.15, 1.4), force_text=(0.3, 0.6), arrowprops=leaders)


def _render(draw: Callable[[Figure], None], height: float, kind: str, texts: Sequence[str] = ()) -> bytes:
    """`texts` are the user's words in the figure, which decide its fonts."""
    with _drawing:
        fonts = choose_fonts(texts)
        # Journals prefer Type 42, but PostScript outlines embedded that way are invisible.
        style: dict[Any, Any] = {"font.family": fonts.families, "pdf.fonttype": 42 if fonts.are_truetype else 3}
        if fonts.missing and kind == "svg":
            # As text instead of outlines, it is drawn with the reader's fonts.
            style = {"font.family": [*fonts.families, "sans-serif"], "svg.fonttype": "none"}
        with rc_context(STYLE | style):
            figure = Figure(figsize=(WIDTH_INCHES, height), layout="constrained")
            if fonts.missing and kind != "svg":
                figure.suptitle(NO_FONT.format(_describe_characters(fonts.missing)), color="#a33a00", size=7, wrap=True)
            draw(figure)
            figure.savefig(content := io.BytesIO(), format=kind, dpi=DOTS_PER_INCH)
    return content.getvalue()


def _describe_characters(characters: set[str]) -> str:
    first = min(characters)
    name = unicodedata.name(first, f"U+{ord(first):04X}")
    return name if len(characters) == 1 else f"{len(characters)} of the characters, such as {name}"
