"""How alike are these two? An answer's values are its number, and 1 for a similarity or -1 for a dissimilarity."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tercet.errors import Refusal
from tercet.tasks.base import Task
from tercet.tasks.choice import CHOICE
from tercet.tasks.order import ValueTask
from tercet.tasks.procedure import Control, Lesson, Procedure

DIRECTIONS = {"similarity": 1.0, "dissimilarity": -1.0}
# What a check expects.
LOWEST, HIGHEST = ENDS = (0, 1)
# In calibration, a rating is high above this share of the scale.
HIGH_FROM = 0.7


class Rating(NamedTuple):
    value: float
    direction: float = 1

    def to_numbers(self) -> tuple[float, float]:
        return self.value, self.direction


class Scale(Control[Rating]):
    name = "scale"
    field = "rating"
    chart = "ratings"

    def __init__(self, n_steps: int) -> None:
        self.settings = {"steps": list(range(1, n_steps + 1))}
        self._top = n_steps

    def read(self, value: Any, items: Sequence[int], options: Sequence[int]) -> Rating:
        if type(value) not in (int, float) or not 1 <= value <= self._top or value % 1:
            raise Refusal(f"rating must be a whole number from 1 (least alike) to {self._top}.")
        return Rating(value)

    def is_correct(self, response: Rating, correct: int | None) -> bool:
        return (response.value > HIGH_FROM * self._top) == (correct == HIGHEST)

    def is_attentive(self, response: Rating, correct: int | None) -> bool:
        return response.value == (self._top if correct == HIGHEST else 1)

    def tally(self, counts: Mapping[Rating, int], options: Mapping[int, str]) -> list[tuple[str, int]]:
        return [(str(step), counts.get(Rating(step), 0)) for step in range(1, self._top + 1)]


@dataclass(frozen=True, kw_only=True, eq=False)
class RatingTask(ValueTask):
    n_values: ClassVar[int] = len(Rating._fields)
    scales_by_person: ClassVar[bool] = True

    @property
    def calibration_task(self) -> Task:
        """A trial shows either its two alike items, or the first of them and the unlike one."""
        return CHOICE

    @property
    def imported_columns(self) -> tuple[str, ...]:
        return (*self.shown_columns, *DIRECTIONS)

    def lay_out(self, kind: str, turn: int, items: Sequence[int]) -> tuple[Sequence[int], int | None]:
        correct = random.choice(ENDS) if kind == "attention" else None
        if kind == "calibration":
            # They take turns, so that no one rating passes them all.
            correct = ENDS[turn % 2]
            items = items[:2] if correct == HIGHEST else items[::2]
        return random.sample(items, 2), correct

    def name_correct(self, correct: int) -> str:
        return "highest" if correct == HIGHEST else "lowest"

    def standardise(self, rows: np.ndarray, is_tie: np.ndarray) -> np.ndarray:
        return np.sort(rows, axis=1)

    def read_response(self, numbers: Sequence[float]) -> Rating:
        return Rating(*numbers)

    def interpret(self, shown: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return shown, np.full(len(shown), np.nan)

    def read_values(self, shown: np.ndarray, responses: np.ndarray) -> np.ndarray:
        return responses

    def spell(self, names: np.ndarray, responses: np.ndarray) -> dict[str, np.ndarray]:
        numbers, directions = responses.T
        is_whole = not (numbers % 1).any() and np.abs(numbers).max(initial=0) < 2**53
        heading = "dissimilarity" if (directions < 0).any() else "similarity"
        return {"item1": names[:, 0], "item2": names[:, 1], heading: numbers.astype(int) if is_whole else numbers}

    def judge_pairs(self, rows: np.ndarray, values: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        assert values is not None
        return np.arange(len(rows)), rows, -values[:, 0] * values[:, 1]

    def state(self, is_tie: bool, values: np.ndarray | None) -> str:
        assert values is not None
        return f"gave {{0}} and {{1}} a {'similarity' if values[1] > 0 else 'dissimilarity'} of {values[0]:g}"


def make(n_steps: int = 7) -> RatingTask:
    return _make(n_steps)


@cache
def _make(n_steps: int) -> RatingTask:
    middle = (n_steps + 1) // 2
    procedure = Procedure(
        title="Rate",
        summary="How alike are two? For few items, or long ones.",
        control=Scale(n_steps),
        layout="in-a-row",
        question="How alike are these two images?",
        instructions=(
            "You will see two images. Rate how alike they are, and use the whole scale over the study."
            "\n\nIf you can't tell, go with your first impression."
        ),
        stray_words=("odd one", "on top", "slider"),
        texts={
            "least_alike": "Not alike at all",
            "somewhat_alike": "Somewhat",
            "most_alike": "Extremely alike",
            "confirm": "Confirm",
            "keyboard": "With a keyboard: the arrow keys or the digits choose a step, and Enter confirms.",
            "attention_lowest": "Attention check: ignore the images and choose the lowest rating.",
            "attention_highest": "Attention check: ignore the images and choose the highest rating.",
            "practice_question": "Practice: how alike are these two circles?",
            "practice_alike": "The two circles are the same size, so they get a high rating.",
            "practice_unlike": "The two circles differ a lot in size, so they get a lower rating.",
            "left": "Image 1",
            "right": "Image 2",
        },
        lessons=[Lesson("practice_alike", (4, 4), n_steps - 1, n_steps), Lesson("practice_unlike", (5, 1), 1, middle)],
        keys=((), ()),
        method=(
            f"Participants saw two of {{n_items}} images in random order, under {{question}} They rated their "
            f"similarity in {n_steps} numbered steps, with labels at the ends and the middle."
        ),
        reading=("", ""),
        known_captions=("Alike", "Alike", "Unlike"),
        known_prompts=(
            "Click one of two images that are extremely alike.",
            "Click the other.",
            "Click an image that is clearly unlike the first.",
        ),
        obvious="an image is paired with itself, or with an unlike one",
        captions=("Image", "Image"),
        list_hint="two image names per row, in any order",
        limits={"n_steps": range(5, 12)},
        seconds=4,
    )
    return RatingTask(
        name="rating",
        noun="rating",
        make=make,
        sizes={"n_steps": n_steps},
        places=("left", "right"),
        n_targets=0,
        roles=("item1", "item2"),
        shown_columns=("item1", "item2"),
        response_column="similarity",
        column_meanings={
            "similarity": ("number", "The rating, where more is more alike. A study's steps count from 1."),
            "dissimilarity": ("number", "The imported rating, where more is less alike."),
        },
        pick_name="a rating",
        comparison="two pairs that one annotator rated differently",
        likelihood="Each annotator's ratings were standardised, which removes their own use of the scale.",
        procedure=procedure,
    )


RATING = make()
