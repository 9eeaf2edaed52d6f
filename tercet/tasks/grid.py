"""What ranking and selecting share: a target above a grid of options, of which the annotator chooses several."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from embedding import _query_sets
from embedding._types import Seed
from tercet.errors import Refusal
from tercet.tasks.base import Predict, Task
from tercet.tasks.order import OrderTask
from tercet.tasks.pick import PickTask
from tercet.tasks.procedure import Control, Lesson, Procedure
from tercet.wording import count

# In a file. A study can collect fewer.
MAX_OPTIONS = 40
TEXTS = {
    "choose_more": "Choose {n} more.",
    "chosen_all": "Confirm, or undo a choice.",
    "undo": "Undo",
    "confirm": "Confirm",
    "keyboard": "With a keyboard: the arrow keys move, Space chooses, Backspace undoes, and Enter confirms.",
    "practice_question": "Practice: which circles are most like the one on top?",
    "target": "The target",
    "option": "Option {n}",
    "marked": "marked",
}


class Picks(NamedTuple):
    # Among the items as shown, in the order in which they were chosen.
    positions: tuple[int, ...]

    def to_numbers(self) -> tuple[float, ...]:
        return self.positions


class Grid(Control[Picks]):
    name = "grid"
    field = "choices"

    def __init__(self, n_choices: int, is_ordered: bool) -> None:
        self.settings = {"nChoices": n_choices, "isOrdered": is_ordered}
        self._n_choices, self._n_counted = n_choices, 1 if is_ordered else n_choices

    def read(self, value: Any, items: Sequence[int], options: Sequence[int]) -> Picks:
        # The target may be among the options too, but no option comes twice.
        positions = {items[position]: position for position in options}
        are_options = type(value) is list and all(type(one) in (int, float) and one in positions for one in value)
        if are_options and len(set(value)) == len(value) == self._n_choices:
            return Picks(tuple(positions[one] for one in value))
        raise Refusal(f"choices must be a list with the ids of {self._n_choices} different options of the trial.")

    def is_correct(self, response: Picks, correct: int | None) -> bool:
        return correct in response.positions[: self._n_counted]

    def tally(self, counts: Mapping[Picks, int], options: Mapping[int, str]) -> list[tuple[str, int]]:
        by_position: Counter[int] = Counter()
        for response, n_answers in counts.items():
            by_position.update(dict.fromkeys(response.positions[: self._n_counted], n_answers))
        return [(f"option {position}", by_position[position]) for position in options]


@dataclass(frozen=True, kw_only=True, eq=False)
class GridTask(OrderTask):
    """A row has the target, the chosen options, and then the others."""

    n_targets: int = 1
    chosen: int = 1
    pick_name: str = "the closest options"
    balance: str = "each item the target equally often"
    n_choices: int
    is_ordered: bool

    measures_pairs: ClassVar[bool] = False

    @property
    def response_columns(self) -> tuple[str, ...]:
        return name_columns("choice", self.n_choices)

    @property
    def guess_rate(self) -> float:
        return (1 if self.is_ordered else self.n_choices) / len(self.options)

    @cached_property
    def calibration_task(self) -> Task:
        """A known answer names only the closest option."""
        shared = ("places", "n_targets", "chosen", "shown_columns", "column_meanings", "statement", "usual_accuracy")
        return PickTask(
            name=self.name,
            noun=self.noun,
            roles=name_known_roles(len(self.options)),
            pattern=(tuple((0, option) for option in self.options),),
            response_column="closest",
            pick_name="the closest option",
            **{name: getattr(self, name) for name in shared},
        )

    def draw_balanced_queries(self, n_items: int, n_queries: int, seed: Seed, exclude: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng(seed)
        return _query_sets.draw_around_targets(n_items, n_queries, rng, self.list_queries(exclude))

    def standardise(self, rows: np.ndarray, is_tie: np.ndarray) -> np.ndarray:
        standard, end = rows.copy(), 1 + self.n_choices
        standard[:, end:].sort(axis=1)
        if not self.is_ordered:
            standard[:, 1:end].sort(axis=1)
        return standard

    @property
    def response_width(self) -> int:
        return self.n_choices

    def read_response(self, numbers: Sequence[float]) -> Picks:
        return Picks(tuple(map(int, numbers)))

    def interpret(self, shown: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        turns = np.tile(np.arange(self.n_items) + self.n_choices, (len(shown), 1))
        turns[:, 0] = -1
        np.put_along_axis(turns, responses.astype(int), np.arange(self.n_choices), axis=1)
        return np.take_along_axis(shown, turns.argsort(axis=1), axis=1), np.full(len(shown), np.nan)

    def record(self, shown: np.ndarray, confidence: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        return shown.argsort(axis=1)[:, 1 : 1 + self.n_choices].astype(float)

    def spell(self, names: np.ndarray, responses: np.ndarray) -> dict[str, np.ndarray]:
        chosen = np.take_along_axis(names, responses.astype(int), axis=1)
        return dict(zip(self.answer_columns, [*names.T, *chosen.T], strict=True))

    def judge_pairs(self, rows: np.ndarray, values: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The value is the option's rank. Options that the answer does not tell apart share their mean rank."""
        n_options = len(self.options)
        ranks = np.arange(n_options, dtype=float)
        for tied in (ranks[self.n_choices :], ranks[: 0 if self.is_ordered else self.n_choices]):
            tied[:] = tied.sum() / max(len(tied), 1)
        pairs = np.column_stack([rows[:, 0].repeat(n_options), rows[:, 1:].ravel()])
        return np.arange(len(rows)).repeat(n_options), pairs, np.tile(ranks, len(rows))

    def mark_hits(self, rows: np.ndarray, predict: Predict) -> np.ndarray:
        leads = (np.nan_to_num(predict(rows[:, list(triplet)]), nan=0.5) - 0.5 for triplet in self.implied)
        return 0.5 + sum(map(np.sign, leads), np.zeros(len(rows))) / (2 * len(self.implied))

    def caption(self, position: int, is_tie: bool = False) -> str:
        if not 0 < position <= self.n_choices:
            return "" if position else "Target"
        return f"Choice {position}" if self.is_ordered else "Chosen"


def name_columns(stem: str, n_columns: int) -> tuple[str, ...]:
    return tuple(f"{stem}{number}" for number in range(1, n_columns + 1))


def name_known_roles(n_options: int) -> tuple[str, ...]:
    return ("target", "closest", *name_columns("other", n_options - 1))


def describe_columns(n_options: int, n_choices: int) -> dict[str, object]:
    """The fields of a `GridTask` that follow from its size."""
    if not 1 <= n_choices <= n_options <= MAX_OPTIONS:
        raise Refusal(f"Annotators cannot choose {n_choices} of {count(n_options, 'option')}.")
    places = ("target", *name_columns("option", n_options))
    return {
        "sizes": {"n_options": n_options, "n_choices": n_choices},
        "n_choices": n_choices,
        "places": places,
        "shown_columns": places,
        "roles": ("target", *name_columns("choice", n_choices), *name_columns("other", n_options - n_choices)),
        "response_column": "choice1",
        "column_meanings": {
            "optionN": ("string", "An option. They are numbered as they were shown, row by row."),
            "choiceN": ("string", "An option that was chosen. In a ranking, choice1 is the most like the target."),
        },
    }


def make_procedure(
    n_options: int, n_choices: int, is_ordered: bool, texts: Mapping[str, str], **own: object
) -> Procedure:
    """`own` has the rest of the procedure's fields."""

    def teach(text: str, size: int, others: Sequence[int], position: int) -> Lesson:
        circles = [size, *(others[option % len(others)] for option in range(n_options))]
        circles[position] = size
        return Lesson(text, tuple(circles), position, position)

    return Procedure(
        control=Grid(n_choices, is_ordered),
        layout="grid",
        question="Which images are most like the one on top?",
        stray_words=("odd one", "slider"),
        texts=TEXTS | dict(texts),
        lessons=[teach("practice_same", 5, (1, 3, 2), 2), teach("practice_same", 1, (4, 5, 3), n_options)],
        keys=[(), *((str(number),) for number in range(1, n_options + 1))],
        reading=("", ""),
        known_fields=name_known_roles(n_options),
        known_captions=("Target", "Closest", *["Other"] * (n_options - 1)),
        known_prompts=(
            "Click the target.",
            "Click the image that is clearly closest to it.",
            *["Click an image that is clearly farther from it."] * (n_options - 1),
        ),
        obvious="one option is the target itself",
        captions=("Target", *["Option"] * n_options),
        list_hint=f"{n_options + 1} image names per row: the target and {n_options} options",
        **own,  # type: ignore[arg-type]
    )
