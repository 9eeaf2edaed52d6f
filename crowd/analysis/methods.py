"""The methods by name, as the site's runs and `tercet fit` both use them. It needs no database."""

import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

import embedding
from crowd.errors import Refusal

AUTO = "auto"
HELD_OUT_SHARE = 0.2
MIN_HELD_OUT = 10
MAX_DIMENSIONS = 20
MAX_SEED = 2**31 - 1

Report = Callable[[float], None]


@dataclass(frozen=True)
class Dataset:
    """`rows` holds positions in `items`. Confidence is NaN for a plain choice."""

    items: np.ndarray
    rows: np.ndarray
    confidence: np.ndarray
    weights: np.ndarray
    annotators: np.ndarray | None = None
    # For cleaned triplets: how many answers each stands for.
    n_answers: np.ndarray | None = None
    # In an adaptive study: the rows whose query was drawn at random. The others are too hard to be a fair test.
    is_random: np.ndarray | None = None

    @property
    def is_decided(self) -> np.ndarray:
        return self.confidence != 0.5

    @property
    def is_fair_test(self) -> np.ndarray:
        return self.is_decided if self.is_random is None else self.is_decided & self.is_random

    @property
    def total_answers(self) -> int:
        return len(self.rows) if self.n_answers is None else int(self.n_answers.sum())

    @property
    def columns(self) -> dict[str, np.ndarray]:
        return {name: column for name, column in vars(self).items() if name != "items" and column is not None}

    def select(self, mask: np.ndarray) -> "Dataset":
        return replace(self, **{name: column[mask] for name, column in self.columns.items()})

    def hold_out(self, seed: int) -> tuple["Dataset", "Dataset"]:
        """Return rows to fit, and rows to test on, which share no three items with them."""
        if self.is_random is None or not self.is_random.any():
            is_held_out = embedding.metrics.split_by_query(self.rows, HELD_OUT_SHARE, seed)
        else:
            groups, share = embedding.metrics.group_by_query(self.rows), min(1, HELD_OUT_SHARE / self.is_random.mean())
            is_drawn = embedding.metrics.split_by_query(self.rows[self.is_random], share, seed)
            is_held_out = np.isin(groups, groups[self.is_random][is_drawn])
        return self.select(~is_held_out), self.select(is_held_out & self.is_fair_test)

    def number_queries(self, within: np.ndarray | None = None) -> np.ndarray:
        """Give rows that answer the same query, and are equal in `within`, one number."""
        target, low, high = self.rows[:, 0].astype(np.int64), self.rows[:, 1:].min(axis=1), self.rows[:, 1:].max(axis=1)
        numbers = np.unique((target * len(self.items) + low) * len(self.items) + high, return_inverse=True)[1]
        return numbers if within is None else np.unique(within * len(numbers) + numbers, return_inverse=True)[1]

    def count_pairs(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each number, count the pairs of its rows, and the pairs that chose the same option."""
        total, one_way = np.bincount(numbers), np.bincount(numbers, self.rows[:, 1] < self.rows[:, 2])
        pairs = total * (total - 1) / 2
        return pairs, pairs - one_way * (total - one_way)

    def drop_unseen_items(self) -> "Dataset":
        is_seen = np.bincount(self.rows.ravel(), minlength=len(self.items)) > 0
        return replace(self, items=self.items[is_seen], rows=(is_seen.cumsum(dtype=np.int32) - 1)[self.rows])


@dataclass(frozen=True)
class Method:
    title: str
    estimator: str
    needs_confidence: bool = False
    drops_ties: bool = False
    reads_annotators: bool = False

    def find_usable(self, data: Dataset) -> np.ndarray:
        if self.needs_confidence:
            return ~np.isnan(data.confidence)
        return data.is_decided if self.drops_ties else np.ones(len(data.rows), dtype=bool)

    def list_defaults(self) -> dict[str, Any]:
        return getattr(embedding, self.estimator)().get_params()

    def fit(self, data: Dataset, parameters: dict[str, Any], report: Report) -> Any:
        model = getattr(embedding, self.estimator)(n_items=len(data.items), callback=report, **parameters)
        return model.fit(data.rows, data.confidence, data.weights, **self._name_annotators(data))

    def fit_quietly(self, data: Dataset, parameters: dict[str, Any], report: Report) -> Any:
        """A part of the answers may leave items unseen or apart, which is no fault of the whole."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return self.fit(data, parameters, report)

    def score_held_out(self, data: Dataset, parameters: dict[str, Any], seed: int, report: Report) -> dict | None:
        """Fit without a part of the queries and predict those. Too few of them give None."""
        train, test = data.hold_out(seed)
        # Answers on the same three items are not independent, so the interval counts such sets.
        n_queries = int(embedding.metrics.group_by_query(test.rows).max()) + 1 if len(test.rows) else 0
        if n_queries < MIN_HELD_OUT or not train.is_decided.any():
            return None
        model = self.fit_quietly(train, parameters, report)
        accuracy = model.score(test.rows, sample_weight=test.weights, **self._name_annotators(test))
        return {"accuracy": accuracy, "n_queries": n_queries, "interval": estimate_interval(accuracy, n_queries)}

    def _name_annotators(self, data: Dataset) -> dict[str, Any]:
        return {"annotators": data.annotators} if self.reads_annotators else {}


METHODS = {
    "tspte": Method("t-SPTE", "TSPTE", needs_confidence=True),
    "tste": Method("t-STE", "TSTE", drops_ties=True),
    "mvte": Method("MVTE", "MVTE", drops_ties=True),
    "mixture": Method("Annotator mixture", "AnnotatorMixture", reads_annotators=True),
    "reliability": Method("Reliability map", "AnnotatorReliability", reads_annotators=True),
    "distances": Method("Distance estimation", "DistanceEstimator", needs_confidence=True),
}


def take_part(report: Report, start: float, end: float) -> Report:
    return lambda share: report(start + share * (end - start))


def choose_sizes(data: Dataset, parameters: dict[str, Any], seed: int, report: Report) -> dict[str, Any]:
    """Replace "auto" in an estimator's parameters, and return the evidence."""
    options: dict[str, Any] = {"callback": report, "random_state": seed}
    choose: Callable[..., Any]
    if parameters.get("n_components") == AUTO:
        name, choose = "n_components", embedding.selection.choose_dimensions
        options |= {"candidates": range(1, min(5, len(data.items) - 1) + 1)}
    elif parameters.get("n_maps") == AUTO:
        name, choose = "n_maps", embedding.selection.choose_n_maps
        options |= {"annotators": data.annotators, "n_components": parameters["n_components"]}
    else:
        return {}
    if embedding.metrics.group_by_query(data.rows).max() < MIN_HELD_OUT:
        raise Refusal("There are too few different queries to choose a size by testing. Give a number instead.")
    evidence = describe_choice(choose(data.rows, data.confidence, data.weights, **options))
    parameters[name] = evidence["best"]
    return {name: evidence}


def describe_choice(choice: Any) -> dict[str, Any]:
    return {name: np.asarray(value).tolist() for name, value in asdict(choice).items()}


def estimate_interval(share: float, n: int) -> list[float]:
    """Wilson's 95% interval."""
    widening = 1.96**2 / n
    half = (widening * (share * (1 - share) + widening / 4)) ** 0.5
    return [float((share + widening / 2 + side * half) / (1 + widening)) for side in (-1, 1)]
