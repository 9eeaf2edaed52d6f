"""Writes names beside their dots, so that none covers another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from tercet.figures.labels import measure_text, wrap_names
from tercet.figures.paper import Paper
from tercet.figures.placing import GAPS, find_edges, make_boxes, order_evenly, place_beside

MAX_NAMES = 200
# The share of a panel beyond which names are not worth trying to fit.
FULLEST = 0.55
DOT_ROOM = 4
PADDING = np.array([3, 0.5])
# Between the names of a selection, the dots of the others must show.
SELECTED_PADDING = np.array([4, 3])
N_TRIED = 150
MAX_DOTS_AVOIDED = 400
BACKING = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 0.4}


class Lettering(NamedTuple):
    size: float
    n_lines: int
    n_letters: int


# Each is tried until all names fit near their dots. Journals accept nothing under 5 points.
LETTERINGS = [Lettering(7, 3, 26), Lettering(6, 3, 26), Lettering(5.2, 2, 30)]
LAST_RESORT = Lettering(5.2, 1, 26)
# In points, on average.
SHORT_LINES = 9
FOR_A_SELECTION = Lettering(6, 2, 20)


class Name(NamedTuple):
    text: str
    opacity: float = 1
    is_bold: bool = False
    # It is written even if most others have no room.
    is_needed: bool = False

    @property
    def weight(self) -> str:
        return "bold" if self.is_bold else "normal"


class Arrangement(NamedTuple):
    texts: list[str]
    size: float
    boxes: np.ndarray
    mean_line: float


def estimate_area(texts: Sequence[str]) -> float:
    """In square inches, what a panel needs to write them all. Nothing, if they are too many for that."""
    if len(texts) > MAX_NAMES:
        return 0
    return sum(min(len(text), 40) + 3 for text in texts) / 70


def write_names(paper: Paper, points: np.ndarray, names: Sequence[Name], noun: str = "items") -> None:
    """All of them if they fit. Otherwise an even selection, and a note that says so."""
    if not names:
        return
    places = paper.locate(points)
    if len(names) <= MAX_NAMES and _write_all(paper, places, names):
        return
    paper.note(f"Only some of the {len(names):,} {noun} have room for a name")
    _write_selection(paper, places, names)


def _write_all(paper: Paper, places: np.ndarray, names: Sequence[Name]) -> bool:
    """Whether there was room."""
    fitting = []
    for lettering in LETTERINGS:
        if arrangement := _arrange(paper, places, names, lettering):
            fitting.append(arrangement)
            if arrangement.mean_line <= SHORT_LINES:
                break
    best = min(fitting, key=lambda one: one.mean_line) if fitting else _arrange(paper, places, names, LAST_RESORT)
    if best:
        _write(paper, places, best.boxes, names, best.texts, best.size)
    return best is not None


def _arrange(paper: Paper, places: np.ndarray, names: Sequence[Name], lettering: Lettering) -> Arrangement | None:
    texts, sizes = _set_type(names, lettering)
    if (sizes + PADDING).prod(axis=1).sum() > FULLEST * paper.size.prod():
        return None
    # Those in a crowd have the fewest places to go to, so they choose early.
    crowding = np.exp(-cdist(places, places) / 15).sum(axis=1)
    order = np.lexsort([-crowding, [not name.is_bold for name in names]])
    obstacles = np.vstack([paper.taken, make_boxes(places, DOT_ROOM)])
    boxes = place_beside(places[order], sizes[order] + PADDING, paper.size, obstacles)[order.argsort()]
    if np.isnan(boxes).any():
        return None
    return Arrangement(texts, lettering.size, boxes, float(_measure_lines(boxes, places).mean()))


def _write_selection(paper: Paper, places: np.ndarray, names: Sequence[Name]) -> None:
    needed = [number for number, name in enumerate(names) if name.is_needed]
    needed.sort(key=lambda number: not names[number].is_bold)
    others = [number for number in order_evenly(places, N_TRIED) if not names[number].is_needed]
    avoids_dots = len(places) <= MAX_DOTS_AVOIDED
    paper.take(make_boxes(places if avoids_dots else places[needed], DOT_ROOM))
    near = GAPS[5] if avoids_dots else GAPS[0]
    for numbers, padding, reach in [(needed, PADDING, np.inf), (others, SELECTED_PADDING, near)]:
        texts, sizes = _set_type([names[number] for number in numbers], FOR_A_SELECTION)
        boxes = place_beside(places[numbers], sizes + padding, paper.size, paper.taken, reach)
        fitted = np.flatnonzero(~np.isnan(boxes[:, 0]))
        named = np.array(numbers, dtype=int)[fitted]
        shown, written = [names[number] for number in named], [texts[number] for number in fitted]
        _write(paper, places[named], boxes[fitted], shown, written, FOR_A_SELECTION.size)
        # In a crowd, a rim tells which dot a name belongs to.
        x, y = paper.to_data(places[named]).T
        rims = [(0.0, 0.0, 0.0, name.opacity) for name in shown]
        paper.axes.scatter(x, y, 9, facecolors="none", edgecolors=rims, linewidths=0.5, zorder=5.5)


def _set_type(names: Sequence[Name], lettering: Lettering) -> tuple[list[str], np.ndarray]:
    texts = wrap_names([name.text for name in names], lettering.n_lines, lettering.n_letters)
    sizes = [measure_text(text, lettering.size, name.weight) for text, name in zip(texts, names, strict=True)]
    return texts, np.reshape(sizes, (-1, 2))


def _measure_lines(boxes: np.ndarray, places: np.ndarray) -> np.ndarray:
    return np.linalg.norm(find_edges(boxes, places) - places, axis=1)


def _write(
    paper: Paper, places: np.ndarray, boxes: np.ndarray, names: Sequence[Name], texts: Sequence[str], size: float
) -> None:
    for (x, y), name, text in zip(paper.to_data(boxes[:, :2]), names, texts, strict=True):
        label = paper.axes.text(x, y, text, ha="center", va="center", zorder=5, in_layout=False)
        label.set(size=size, weight=name.weight, alpha=name.opacity, bbox=BACKING)
    is_far = _measure_lines(boxes, places) > GAPS[0] + 0.1
    paper.join(boxes[is_far], places[is_far], np.array([name.opacity for name in names])[is_far])
    paper.take(boxes)
