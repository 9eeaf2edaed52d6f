"""Items at positions in a panel: dots with names, or thumbnails."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.transforms import offset_copy

from tercet.figures.colours import DOT, SYMBOLS
from tercet.figures.labels import fit_to, measure_text, wrap_names
from tercet.figures.marks import Marks, place_thumbnail
from tercet.figures.naming import Name, estimate_area, write_names
from tercet.figures.paper import Paper, fix_layout
from tercet.figures.placing import make_boxes, order_evenly, place_beside, select_apart, spread_on_grid
from tercet.figures.plots import ACCENT, TEXT_SIZE

FADED = 0.25
# More would be too small to recognise, so a selection is shown.
MAX_THUMBNAILS = 400
LARGEST_THUMBNAIL, SELECTED_THUMBNAIL = 44, 20
CELLS_PER_ITEM = {"lines": 2.6, "grid": 1.8}
LAYOUT_CAPTIONS = {"lines": "Dots mark the positions", "grid": "Moved to a grid, so distances are not to scale"}
# In points: a legend's swatch, and the gaps around it.
SWATCH = 30


@dataclass(frozen=True)
class Panel:
    axes: Axes
    # An item at NaN is left out.
    points: np.ndarray
    # The picked item and its neighbours. The others fade.
    highlighted: Sequence[int] = ()
    # Half the length of each item's upright interval, which names keep clear of.
    radii: np.ndarray | None = None
    # False if the names stand along an axis.
    has_names: bool = True

    def choose_opacity(self, index: int) -> float:
        return FADED if self.highlighted and index not in self.highlighted else 1


def describe_layout(marks: Marks) -> str:
    is_spread = len(marks.names) <= MAX_THUMBNAILS and any(marks.thumbnails)
    return LAYOUT_CAPTIONS.get(marks.layout, "") if is_spread else ""


def describe_predicted(marks: Marks) -> str:
    if not any(marks.predicted):
        return ""
    look = "Dashed frames" if any(marks.thumbnails) else "Hollow dots"
    return f"{look}: not judged, but predicted from features"


def list_texts(marks: Marks) -> list[str]:
    """What `draw_items` may write."""
    return [marks.coloured_by, *(label for label, _ in marks.legend), *marks.names]


def make_room_for_names(marks: Marks, width: float, height: float) -> float:
    """A panel's height in inches: this one, or more if that lets every item be named."""
    if any(marks.thumbnails):
        return height
    return max(height, min(estimate_area(marks.names) / width, 1.25 * width, 7))


def lay_out_legend(marks: Marks, width: float) -> tuple[list[str], int, float]:
    """The labels, the number of columns, and the height in inches."""
    if not marks.colouring:
        return [], 1, 0
    labels = wrap_names([label for label, _ in marks.legend])
    widest = max(measure_text(label, TEXT_SIZE)[0] for label in labels)
    n_columns = int(np.clip(72 * width // (widest + SWATCH), 1, 6))
    columns = np.array_split([2 + label.count("\n") for label in labels], n_columns)
    return labels, n_columns, 0.12 * max(column.sum() - len(column) / 2 for column in columns) + 0.3


def draw_items(figure: Figure, marks: Marks, panels: Sequence[Panel]) -> None:
    """Call it last: thumbnails and names move apart on paper, so it fixes the figure's layout."""
    for panel in panels:
        low, high = np.nanmin(panel.points, axis=0), np.nanmax(panel.points, axis=0)
        # Equal scales may eat into margins, but never into the limits of the data.
        panel.axes.update_datalim([low - 0.08 * (high - low), high + 0.08 * (high - low)])
        panel.axes.margins(0.02)
    _draw_legend(figure, marks)
    fix_layout(figure)
    for panel in panels:
        paper, placed = Paper(panel.axes), np.flatnonzero(~np.isnan(panel.points).any(axis=1)).tolist()
        dot_size = min(16, max(2, 4_000 / len(placed)))
        if len(marks.names) > MAX_THUMBNAILS and any(marks.thumbnails):
            _draw_dots(panel, marks, placed, dot_size, zorder=2.5)
            _draw_some_thumbnails(paper, panel, marks, placed)
            continue
        pictured = [index for index in placed if marks.find_thumbnail(index)]
        bare = sorted(set(placed) - set(pictured))
        _draw_thumbnails(paper, panel, marks, pictured)
        _draw_dots(panel, marks, bare, dot_size)
        if marks.layout == "lines":
            _draw_dots(panel, marks, pictured, min(9, max(3, 600 / len(placed))))
        if panel.has_names:
            _write_names(paper, panel, marks, bare)


def select_thumbnails(paper: Paper, marks: Marks, points: np.ndarray, size: np.ndarray) -> list[int]:
    """An even selection of the items, whose thumbnails have room at their true places."""
    placed = np.flatnonzero(~np.isnan(points).any(axis=1))
    places = paper.locate(points[placed])
    order = order_evenly(places, MAX_THUMBNAILS)
    chosen = select_apart(make_boxes(places[order], size), paper.size, paper.taken)
    return [index for index in placed[order][chosen].tolist() if marks.find_thumbnail(index)]


def _draw_legend(figure: Figure, marks: Marks) -> None:
    if not marks.colouring:
        return
    labels, n_columns, _ = lay_out_legend(marks, figure.get_figwidth())
    symbols = marks.colouring.legend_symbols or [""] * len(labels)
    handles = [
        Line2D([], [], color=colour, marker=SYMBOLS[symbol], linestyle="") if symbol else Patch(color=colour)
        for (_, colour), symbol in zip(marks.legend, symbols, strict=True)
    ]
    title = fit_to(marks.coloured_by, figure.get_figwidth() - 0.3, TEXT_SIZE, weight="bold")
    look = {"frameon": False, "handlelength": 0.9, "handletextpad": 0.5, "columnspacing": 1.5}
    legend = figure.legend(handles, labels, loc="outside lower center", ncols=n_columns, title=title, **look)
    legend.get_title().set_fontweight("bold")


def _draw_dots(panel: Panel, marks: Marks, indices: list[int], size: float, zorder: float = 4) -> None:
    colouring, predicted = marks.colouring, set(np.flatnonzero(marks.predicted).tolist())
    looks: dict[tuple[str, bool, float], list[int]] = {}
    for index in indices:
        symbol = colouring.symbols[index] if colouring and colouring.symbols else DOT
        looks.setdefault((symbol, index in predicted, panel.choose_opacity(index)), []).append(index)
    for (symbol, is_hollow, opacity), alike in looks.items():
        colours = [colouring.colours[index] for index in alike] if colouring else ACCENT
        area = (max(size, 12) if panel.highlighted and opacity == 1 else size) * (1 if symbol == DOT else 1.5)
        x, y = panel.points[alike].T
        dots = panel.axes.scatter(x, y, area, marker=SYMBOLS[symbol], linewidths=0.35, alpha=opacity, zorder=zorder)
        if is_hollow:
            dots.set(facecolor="none", edgecolor=colours)
        else:
            dots.set(facecolor=colours, edgecolor="white" if area > 4 else "none")
    # A ring, since any colour could be taken for a category's.
    if ringed := [index for index in (marks.picked, *marks.numbered) if index is not None and index in indices]:
        x, y = panel.points[ringed].T
        panel.axes.scatter(x, y, max(30, 3 * size), facecolors="none", edgecolors="black", linewidths=0.8, zorder=5.5)


def _draw_thumbnails(paper: Paper, panel: Panel, marks: Marks, indices: list[int]) -> None:
    if not indices:
        return
    centres = places = paper.locate(panel.points[indices])
    side = min(LARGEST_THUMBNAIL, 0.5 * (paper.size.prod() / len(indices)) ** 0.5)
    shape = marks.measure_shape(indices)
    if marks.layout in CELLS_PER_ITEM:
        has_lines, n_cells = marks.layout == "lines", CELLS_PER_ITEM[marks.layout]
        # On paper that is stretched by their shape, the thumbnails are squares.
        centres, side = spread_on_grid(places / shape, paper.size / shape, LARGEST_THUMBNAIL, n_cells, has_lines)
        centres *= shape
        if has_lines:
            paper.join(make_boxes(centres, side * shape), places, np.array([*map(panel.choose_opacity, indices)]))
    _paste_thumbnails(paper, panel, marks, indices, centres, side * shape)


def _draw_some_thumbnails(paper: Paper, panel: Panel, marks: Marks, indices: list[int]) -> None:
    paper.note(f"Only some of the {len(indices):,} items have room for a picture")
    size = min(SELECTED_THUMBNAIL, paper.size[0] / 16) * marks.measure_shape(indices)
    needed = np.array([index for index in (*panel.highlighted, *marks.numbered) if index in indices], dtype=int)
    places = paper.locate(panel.points[needed])
    boxes = place_beside(places, np.full((len(needed), 2), size + 5), paper.size, make_boxes(places, 6))
    fits = ~np.isnan(boxes[:, 0])
    paper.join(make_boxes(boxes[fits, :2], size), places[fits], np.ones(fits.sum()))
    _paste_thumbnails(paper, panel, marks, needed[fits].tolist(), boxes[fits, :2], size)
    paper.take(make_boxes(places, 6))
    # Between the thumbnails, the dots of the others must show.
    others = select_thumbnails(paper, marks, panel.points, 1.3 * size)
    _paste_thumbnails(paper, panel, marks, others, paper.locate(panel.points[others]), size)


def _paste_thumbnails(
    paper: Paper, panel: Panel, marks: Marks, indices: list[int], centres: np.ndarray, size: np.ndarray
) -> None:
    axes, colouring = panel.axes, marks.colouring
    corner = offset_copy(axes.transData, axes.get_figure(root=True), -size[0] / 2.6, size[1] / 2.6, "points")
    places = dict(zip(indices, paper.to_data(centres), strict=True))
    paper.take(make_boxes(centres, size))
    # What is drawn last lies on top.
    for index in sorted(
        indices, key=lambda one: (one in panel.highlighted, one == marks.picked, one in marks.numbered)
    ):
        colour, opacity = colouring.colours[index] if colouring else None, panel.choose_opacity(index)
        is_predicted = bool(marks.predicted and marks.predicted[index])
        x, y = places[index]
        thumbnail = marks.find_thumbnail(index)
        place_thumbnail(axes, thumbnail, (x, y), size, colour, opacity=opacity, is_dashed=is_predicted)
        if index == marks.picked or index in marks.numbered:
            # A second frame, so that the first keeps the category's colour.
            outer = 1.12 * size + 2
            frame = Path(outer * [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]], closed=True)
            axes.plot(x, y, marker=frame, markersize=outer.max(), mfc="none", mec="black", mew=1, zorder=4.5)
        if index in marks.numbered:
            badge = {"boxstyle": "circle,pad=0.15", "facecolor": "black", "edgecolor": "white", "linewidth": 0.4}
            number = axes.text(x, y, str(marks.numbered.index(index) + 1), transform=corner, bbox=badge, zorder=6)
            number.set(color="white", size=6, ha="center", va="center")
        elif colouring and colouring.symbols:
            [symbol] = axes.plot(x, y, marker=SYMBOLS[colouring.symbols[index]], transform=corner, zorder=5)
            symbol.set(color=colour, alpha=opacity, markersize=max(4, size.min() / 3.5), mec="white", mew=0.4)


def _write_names(paper: Paper, panel: Panel, marks: Marks, indices: list[int]) -> None:
    names, points = [], panel.points[indices]
    for index in indices:
        is_numbered = index in marks.numbered
        text = f"{marks.numbered.index(index) + 1}: {marks.names[index]}" if is_numbered else marks.names[index]
        is_bold, is_needed = is_numbered or index == marks.picked, is_numbered or index in panel.highlighted
        names.append(Name(text, panel.choose_opacity(index), is_bold, is_needed))
        if is_bold:
            # Its ring.
            paper.take(make_boxes(paper.locate(panel.points[index]), 7))
    if panel.radii is not None:
        places = paper.locate(points)
        lengths = 2 * (paper.locate(points + np.outer(panel.radii[indices], [0, 1])) - places)
        paper.take(make_boxes(places, lengths + 1))
    write_names(paper, points, names)
