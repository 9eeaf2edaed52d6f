"""Drag the items into a circle, alike ones close together. An answer's values are an x and a y for each item.

Screens differ in size. A row has its items in rising order and then the last one again, and the spare values are NaN.
"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil, comb, dist, hypot
from typing import Any, ClassVar, NamedTuple

import numpy as np

from embedding import _query_sets
from embedding._types import Seed
from tercet.errors import Refusal
from tercet.tasks.base import Task
from tercet.tasks.odd_one_out import ODD_ONE_OUT
from tercet.tasks.order import ValueTask
from tercet.tasks.procedure import Control, Lesson, Procedure

# Calibration and attention checks have so many too, which keeps them short.
LEAST_ITEMS = 3
# In a file. A study can collect fewer.
MAX_ITEMS = 500
HALVES = ("left", "right")
# A client rounds its coordinates.
RIM = 1.01
# A default design shows each pair about so often, unless each item would then be in more than so many arrangements.
SHOWINGS_PER_PAIR, MOST_SHOWINGS_PER_ITEM = 1.6, 12


class Positions(NamedTuple):
    # In the order of the items as shown.
    points: tuple[tuple[float, float], ...]

    def to_numbers(self) -> tuple[float, ...]:
        return tuple(number for point in self.points for number in point)


class Arena(Control[Positions]):
    name = "arena"
    field = "positions"
    chart = ""

    def read(self, value: Any, items: Sequence[int], options: Sequence[int]) -> Positions:
        if type(value) is not list or len(value) != len(items) or not all(map(_is_inside, value)):
            raise Refusal(f"positions must be an [x, y] within the unit circle for each of the {len(items)} items.")
        return Positions(tuple((float(x), float(y)) for x, y in value))

    def is_correct(self, response: Positions, correct: int | None) -> bool:
        """The item at `correct` is the odd one, so the other two must be the closest pair."""
        first, second = (point for position, point in enumerate(response.points) if position != correct)
        odd = response.points[correct or 0]
        return dist(first, second) < min(dist(first, odd), dist(second, odd))

    def is_attentive(self, response: Positions, correct: int | None) -> bool:
        return all(x > 0 if correct else x < 0 for x, _ in response.points)

    def tally(self, counts: Mapping[Positions, int], options: Mapping[int, str]) -> list[tuple[str, int]]:
        return []


def _is_inside(point: Any) -> bool:
    is_pair = type(point) is list and len(point) == 2
    return is_pair and all(type(one) in (int, float) and abs(one) <= RIM for one in point) and hypot(*point) <= RIM


@dataclass(frozen=True, kw_only=True, eq=False)
class ArrangementTask(ValueTask):
    # Everyone may arrange the same items, and each pair is in several sets anyway.
    splits_by_items: ClassVar[bool] = False

    @property
    def n_values(self) -> int:  # type: ignore[override]
        return 2 * self.n_items

    @property
    def least_items(self) -> int:
        return LEAST_ITEMS

    @property
    def guess_rate(self) -> float:
        return 1 / LEAST_ITEMS

    @property
    def calibration_task(self) -> Task:
        return ODD_ONE_OUT

    @property
    def answer_columns(self) -> tuple[str, ...]:
        return ("item", "x", "y")

    def fit_to(self, n_items: int) -> Task:
        return make(min(self.n_items, n_items)) if n_items >= LEAST_ITEMS else self

    def count_usual_queries(self, n_items: int, triplets_per_item: int) -> int:
        to_cover = SHOWINGS_PER_PAIR * comb(n_items, 2) / comb(self.n_items, 2)
        return ceil(min(to_cover, MOST_SHOWINGS_PER_ITEM * n_items / self.n_items))

    def draw_balanced_queries(self, n_items: int, n_queries: int, seed: Seed, exclude: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng(seed)
        return _query_sets.draw_covering_sets(n_items, n_queries, rng, self.list_queries(exclude))

    def lay_out(self, kind: str, turn: int, items: Sequence[int]) -> tuple[Sequence[int], int | None]:
        if kind == "calibration":
            return ODD_ONE_OUT.lay_out(kind, turn, items)
        if kind == "attention":
            return random.sample(items, LEAST_ITEMS), random.randrange(len(HALVES))
        return random.sample(items, len(items)), None

    def name_correct(self, correct: int) -> str:
        return HALVES[correct]

    def spell_correct(self, kind: str, correct: int) -> str:
        return self.name_correct(correct) if kind == "attention" else self.places[correct]

    def standardise(self, rows: np.ndarray, is_tie: np.ndarray) -> np.ndarray:
        return rows

    def read_response(self, numbers: Sequence[float]) -> Positions:
        return Positions(tuple(zip(numbers[::2], numbers[1::2], strict=True)))

    def interpret(self, shown: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """All items on one spot are a tie."""
        is_spare = np.isnan(responses[:, ::2])
        rows = np.sort(np.where(is_spare, shown.max(axis=1, keepdims=True), shown), axis=1)
        points = responses.reshape(len(shown), self.n_items, 2)
        is_spread = (np.abs(points - points[:, :1]) > 0).any(axis=(1, 2))
        return rows, np.where(is_spread, np.nan, 0.5)

    def read_values(self, shown: np.ndarray, responses: np.ndarray) -> np.ndarray:
        order = np.lexsort([shown, np.isnan(responses[:, ::2])], axis=1)
        points = responses.reshape(len(shown), self.n_items, 2)
        return np.take_along_axis(points, order[..., None], axis=1).reshape(responses.shape)

    def count_lines(self, responses: np.ndarray) -> np.ndarray:
        return (~np.isnan(responses[:, ::2])).sum(axis=1)

    def spell(self, names: np.ndarray, responses: np.ndarray) -> dict[str, np.ndarray]:
        across, up = responses[:, ::2], responses[:, 1::2]
        is_placed = ~np.isnan(across)
        return {"item": names[is_placed], "x": across[is_placed], "y": up[is_placed]}

    def judge_pairs(self, rows: np.ndarray, values: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        assert values is not None
        # In this order, the pairs among the first items come first.
        second, first = np.tril_indices(self.n_items, -1)
        sizes = self.count_lines(values)
        n_pairs = sizes * (sizes - 1) // 2
        answers = np.arange(len(rows)).repeat(n_pairs)
        numbers = np.arange(len(answers)) - (n_pairs.cumsum() - n_pairs)[answers]
        first, second = first[numbers], second[numbers]
        gaps = [axis[answers, first] - axis[answers, second] for axis in (values[:, ::2], values[:, 1::2])]
        return answers, np.column_stack([rows[answers, first], rows[answers, second]]), np.hypot(*gaps)

    def state(self, is_tie: bool, values: np.ndarray | None) -> str:
        assert values is not None
        _, pairs, distances = self.judge_pairs(np.arange(self.n_items)[None], values[None])
        (a, b), (c, d) = pairs[distances.argmin()], pairs[distances.argmax()]
        return f"put {{{a}}} and {{{b}}} the closest together, and {{{c}}} and {{{d}}} the farthest apart"


def make(n_items_per_trial: int = 20) -> ArrangementTask:
    return _make(n_items_per_trial)


@cache
def _make(size: int) -> ArrangementTask:
    procedure = Procedure(
        title="Arrange",
        summary="Drag alike ones together. For each person's own map.",
        control=Arena(),
        layout="arena",
        question="How would you arrange these images, with alike ones close together?",
        # Not "circle", which stands for a practice item and changes with the medium.
        instructions=(
            "You will see several images and a ring. Drag them all into the ring, alike ones close together and "
            "unlike ones far apart.\n\nIf you can't tell, go with your first impression."
        ),
        stray_words=("odd one", "on top", "slider"),
        texts={
            "place_more": "Drag {n} more into the ring, or tap one and then its place.",
            "placed_all": "Move any image again, or confirm.",
            "undo": "Undo",
            "confirm": "Confirm",
            "keyboard": "With a keyboard: Tab goes to an image, the arrow keys move it, and Backspace undoes.",
            "attention_left": "Attention check: ignore the images and put them all in the left half of the ring.",
            "attention_right": "Attention check: ignore the images and put them all in the right half of the ring.",
            "practice_question": "Practice: arrange the circles so that alike ones are close together.",
            "practice_pair": "Two circles are the same size, so they go closer to each other than to the third.",
            "item": "Image {n}",
            "not_placed": "not placed",
            "placed_at": "at {x} across and {y} up",
        },
        lessons=[Lesson("practice_pair", (4, 1, 4), 1, 1), Lesson("practice_pair", (5, 2, 2), 0, 0)],
        keys=[(str(number),) for number in range(1, size + 1)],
        method=(
            f"In each trial, participants dragged {size} of {{n_items}} images into a circular arena, under "
            "{question} The images started outside it, in random order. Calibration and attention checks had three."
        ),
        reading=("", ""),
        known_captions=("Alike", "Alike", "Unlike"),
        known_prompts=(
            "Click one of two images that are clearly alike.",
            "Click the other.",
            "Click an image that is clearly unlike both.",
        ),
        obvious="two of three images are the same",
        captions=("Image",) * size,
        list_hint=f"{size} image names per row, in any order",
        limits={"n_items_per_trial": range(LEAST_ITEMS, 31)},
        seconds=7 * size,
        check_seconds=10,
        defaults={"trials_per_annotator": 5, "answers_per_query": 15},
        moves_items=True,
    )
    places = tuple(f"item{number}" for number in range(1, size + 1))
    return ArrangementTask(
        name="arrangement",
        noun="arrangement",
        make=make,
        sizes={"n_items_per_trial": size},
        places=places,
        n_targets=0,
        roles=places,
        shown_columns=places,
        response_column="x",
        column_meanings={
            "x": ("number", "The item's place from left to right. In a study, the circle has a radius of 1."),
            "y": ("number", "Its place from bottom to top. The rows of one trial are one arrangement."),
        },
        worth=2 * size - 4,
        pick_name="an arrangement",
        balance="each set made of the pairs that had been shown least",
        comparison="two of the distances in one arrangement",
        likelihood="Each arrangement had a scale of its own, and was fitted by the square roots of its distances.",
        procedure=procedure,
    )


ARRANGEMENT = make()
