"""Answers as every analysis reads them, whether they come from a study, a file or a DataFrame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from embedding._query_sets import encode_rows, number_sets
from embedding.observations import Choices
from tercet.item_features import Features
from tercet.item_models import Model
from tercet.source import Source
from tercet.tasks import PickTask, Task
from tercet.wording import count

if TYPE_CHECKING:
    import pandas as pd

HELD_OUT_SHARE = 0.2
# Where screens are split singly, a study may have few. So many are held out, up to half of them.
LEAST_HELD_OUT_SCREENS = 4
# Fewer people cannot show how much people differ. It is an effective number, which three reach if they share the work.
MIN_SAMPLE_OF_ANNOTATORS = 2.5
FITTED_COLUMNS = ("rows", "confidence", "values", "weights", "annotators", "n_answers", "is_random")
RECORDED_COLUMNS = ("shown", "response_ms", "touched", "conditions", "sessions", "strata", "kinds", "lines")


@dataclass(frozen=True, eq=False, repr=False)
class Answers:
    """The usable answers to one task. `tercet.read` makes them; `len` and `to_frame` are their public interface.

    An answer is one screen, however many triplets it implies. Each column has one entry per answer,
    or is None where it is not known.
    """

    task: Task
    # Names in natural order, or a study's item ids in the order of their names.
    items: np.ndarray
    # Positions in `items`, of shape (n, task.n_items), in the order of `task.roles`.
    rows: np.ndarray
    # From 0.5, a tie, to 1. A plain choice has NaN.
    confidence: np.ndarray
    weights: np.ndarray
    # Positions in `annotator_names`, or a study's annotator ids.
    annotators: np.ndarray | None = None
    # For cleaned triplets: how many answers each stands for.
    n_answers: np.ndarray | None = None
    # The numbers of a rating or an arrangement, of shape (n, task.n_values).
    values: np.ndarray | None = None
    # In an adaptive study: the rows whose query was drawn at random. The others are too hard to be a fair test.
    is_random: np.ndarray | None = None
    # For each of `task.places`, the position in `rows[i]` of the item that was shown there.
    shown: np.ndarray | None = None
    response_ms: np.ndarray | None = None
    # Whether the slider was moved: 1, 0, or NaN where that is not known.
    touched: np.ndarray | None = None
    # Positions in `condition_names`.
    conditions: np.ndarray | None = None
    # Positions in `session_names`, where the same people answered more than once.
    sessions: np.ndarray | None = None
    # Positions in `stratum_names`, where groups are to be compared within each condition or session by itself.
    strata: np.ndarray | None = None
    # Where not all are "ordinary": "practice", "calibration", "attention", "repeat", "shared" or "excluded".
    kinds: np.ndarray | None = None
    # For `source.name_lines`.
    lines: np.ndarray | None = None
    annotator_names: tuple[str, ...] = ()
    condition_names: tuple[str, ...] = ()
    session_names: tuple[str, ...] = ()
    stratum_names: tuple[str, ...] = ()
    # What the strata are: "condition" or "session".
    stratified_by: str = ""
    # Answers that were given but are not to be fitted. They have their own items and names.
    set_aside: "Answers | None" = None
    source: Source | None = None
    # A row for each of `items`, if the researcher asked for a fit with features.
    features: Features | None = None
    # By name, the models to compare with these answers. Their items are spelt as `items` are.
    item_models: Mapping[str, Model] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        people = f" by {count(len(self.annotator_names), 'annotator')}" if self.annotator_names else ""
        return f"<{count(len(self), self.task.noun)} on {count(len(self.items), 'item')}{people}>"

    def to_frame(self) -> "pd.DataFrame":
        """One row per answer, with item names. Practice trials and checks come last, and `kind` marks them."""
        from tercet.frames import convert_to_frame

        return convert_to_frame(self)

    @property
    def is_decided(self) -> np.ndarray:
        return self.confidence != 0.5

    @property
    def is_fair_test(self) -> np.ndarray:
        return self.is_decided if self.is_random is None else self.is_decided & self.is_random

    @property
    def has_confidence(self) -> bool:
        """Cleaned plain choices have a confidence only where they tie."""
        return bool((self.confidence > 0.5).any())

    @property
    def usual_method(self) -> str:
        """The name of the method for one map that can use all these answers, and their confidence if they have it."""
        if self.task.n_values:
            return "auto"
        return "tspte" if self.has_confidence and not np.isnan(self.confidence).any() else "tste"

    @property
    def pick_task(self) -> PickTask:
        """For what only picks allow, such as counting votes."""
        assert isinstance(self.task, PickTask)
        return self.task

    @property
    def worth(self) -> int:
        """About how many triplets the decided answers say as much as."""
        return round(self.task.worth * int(self.is_decided.sum()))

    @property
    def total_answers(self) -> int:
        return len(self) if self.n_answers is None else int(self.n_answers.sum())

    @property
    def total_judgements(self) -> int:
        """Weights count judgements, unless some are fractions."""
        counts_votes = (self.weights != 1).any() and not (self.weights % 1).any()
        return int(self.weights.sum()) if counts_votes else self.total_answers

    @property
    def columns(self) -> dict[str, Any]:
        columns = {name: getattr(self, name) for name in FITTED_COLUMNS + RECORDED_COLUMNS}
        return {name: column for name, column in columns.items() if column is not None}

    def select(self, mask: np.ndarray) -> Self:
        if mask.dtype == bool and mask.all():
            return self
        return replace(self, **{name: column[mask] for name, column in self.columns.items()})

    def extend(self, others: Sequence[Self]) -> Self:
        """Append answers with the same items and columns."""
        joined: dict[str, Any] = {
            name: np.concatenate([column, *(other.columns[name] for other in others)])
            for name, column in self.columns.items()
        }
        return replace(self, **joined)

    def drop_unseen_items(self) -> Self:
        is_seen = np.zeros(len(self.items), dtype=bool)
        is_seen[self.rows] = True
        if is_seen.all():
            return self
        rows = (is_seen.cumsum(dtype=np.int32) - 1)[self.rows]
        features = self.features and self.features.select(is_seen)
        return replace(self, items=self.items[is_seen], rows=rows, features=features)

    def standardise(self) -> Self:
        """Keep what a fit reads, in one order, so that the order of the rows cannot change a result."""
        dropped: dict[str, Any] = dict.fromkeys(RECORDED_COLUMNS)
        return replace(self, **dropped).sort(by_weight=True).drop_unseen_items()

    def sort(self, *, by_weight: bool = False) -> Self:
        """By query, response and annotator."""
        rows = self.task.standardise(self.rows, ~self.is_decided)
        keys = [encode_rows(self.task.list_queries(rows)), self.task.rank_responses(rows, self.confidence)]
        if self.values is not None:
            keys += list(self.values.T[:4])
        if self.annotators is not None:
            keys.append(self.annotators)
        if by_weight:
            keys.append(self.weights)
        return replace(self, rows=rows, shown=None).select(np.lexsort(keys[::-1]))

    def to_choices(self) -> Choices:
        confidence = None if np.isnan(self.confidence).all() else self.confidence
        return Choices(self.rows, self.task.pattern, confidence, self.weights, self.annotators, self.task.is_subset)

    def hold_out(self, seed: int) -> tuple[Self, Self]:
        """Return rows to fit, and rows to test on, which share no set of items with them.

        Call it before a method drops the rows that it cannot use, so that all methods are tested on the same ones.
        """
        sets, share = self.number_sets(), HELD_OUT_SHARE
        drawn = np.unique(sets)
        if self.is_random is not None and self.is_random.any():
            drawn, share = np.unique(sets[self.is_random]), min(1, HELD_OUT_SHARE / self.is_random.mean())
        n_held_out = round(share * len(drawn))
        if not self.task.splits_by_items:
            n_held_out = max(n_held_out, min(LEAST_HELD_OUT_SCREENS, len(drawn) // 2))
        is_held_out = np.isin(sets, drawn[np.random.default_rng(seed).permutation(len(drawn)) < n_held_out])
        return self.select(~is_held_out), self.select(is_held_out & self.is_fair_test)

    def number_sets(self) -> np.ndarray:
        """Number the rows from 0 so that those which must stay together in a split share a number."""
        return number_sets(self.rows) if self.task.splits_by_items else np.arange(len(self))

    def number_people(self) -> np.ndarray:
        """From 0. Without annotators, all rows are one person's."""
        if self.annotators is None:
            return np.zeros(len(self), dtype=int)
        return np.unique(self.annotators, return_inverse=True)[1]

    def count_returning(self, groups: np.ndarray) -> int:
        """How many people have answers in more than one of these groups, such as sessions."""
        people = self.number_people()
        first_rows = np.unique(cross(people, groups), return_index=True)[1]
        return int((np.bincount(people[first_rows]) > 1).sum())

    def number_queries(self, within: np.ndarray | None = None) -> np.ndarray:
        """Give rows that answer the same query, and are equal in `within`, one number."""
        numbers = np.unique(encode_rows(self.task.list_queries(self.rows)), return_inverse=True)[1]
        return numbers if within is None else cross(within, numbers)

    def count_queries(self) -> int:
        """Screens that are split singly each count as one."""
        return int(self.number_queries().max(initial=-1)) + 1 if self.task.splits_by_items else len(self)

    def weigh_queries(self) -> int:
        """About how many different triplets its queries say as much as."""
        return round(self.task.worth * self.count_queries())

    def number_sampled_annotators(self) -> np.ndarray | None:
        """Number the rows' annotators from 0, if they are enough to stand for other people."""
        if self.annotators is None:
            return None
        people = self.number_people()
        return people if count_effective(people, self.weights) >= MIN_SAMPLE_OF_ANNOTATORS else None

    def count_pairs(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each number, count the pairs of its rows, and the pairs that gave the same answer to their query."""
        alike = cross(numbers, self.pick_task.number_responses(self.rows))
        total = np.bincount(numbers)
        return total * (total - 1) / 2, np.bincount(numbers, (np.bincount(alike)[alike] - 1) / 2)


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the combinations of two numberings of the same rows."""
    return np.unique(first.astype(np.int64) * (second.max(initial=0) + 1) + second, return_inverse=True)[1]


def count_effective(clusters: np.ndarray, weights: np.ndarray) -> float:
    """Kish's effective number of clusters, which is lower the more their weights differ."""
    totals = np.bincount(clusters, weights)
    return float(totals.sum() ** 2 / (totals @ totals))
