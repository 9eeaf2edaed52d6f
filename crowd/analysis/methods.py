"""The methods by name, as the site's runs and `tercet fit` both use them. It needs no database."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import embedding
from tercet.answers import Answers
from tercet.statistics.accuracy import describe_accuracy, is_ample, mark_hits

AUTO = "auto"
# In sets of three items.
MIN_HELD_OUT = 10
MAX_DIMENSIONS = 20
MAX_SEED = 2**31 - 1

Report = Callable[[float], None]


@dataclass(frozen=True)
class Method:
    title: str
    estimator: str
    needs_confidence: bool = False
    drops_ties: bool = False
    reads_annotators: bool = False
    estimates_pairs: bool = False

    def find_usable(self, data: Answers) -> np.ndarray:
        if self.needs_confidence:
            return ~np.isnan(data.confidence)
        return data.is_decided if self.drops_ties else np.ones(len(data.rows), dtype=bool)

    def list_defaults(self) -> dict[str, Any]:
        return getattr(embedding, self.estimator)().get_params()

    def fit(self, data: Answers, parameters: dict[str, Any], report: Report) -> Any:
        model = getattr(embedding, self.estimator)(n_items=len(data.items), callback=report, **parameters)
        return model.fit(data.rows, data.confidence, data.weights, **self._name_annotators(data))

    def fit_quietly(self, data: Answers, parameters: dict[str, Any], report: Report) -> Any:
        """A part of the answers may leave items unseen or apart, which is no fault of the whole."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return self.fit(data, parameters, report)

    def score_held_out(self, answers: Answers, parameters: dict[str, Any], seed: int, report: Report) -> dict | None:
        """Fit without a part of the queries and predict those. Too few of them give None.

        `answers` includes the rows that this method cannot fit, so that a seed gives every method the same test.
        """
        train, test = answers.drop_unseen_items().hold_out(seed)
        train = train.select(self.find_usable(train))
        n_sets = embedding.metrics.group_by_query(test.rows).max() + 1 if len(test.rows) else 0
        if n_sets < MIN_HELD_OUT or not train.is_decided.any():
            return None
        predicted = self.fit_quietly(train, parameters, report).predict_proba(test.rows, **self._name_annotators(test))
        n_items = len(train.items)
        n_unknowns = n_items * (n_items - 1) / 2 if self.estimates_pairs else n_items
        return describe_accuracy(test, mark_hits(predicted), had_ample=is_ample(train, n_unknowns))

    def _name_annotators(self, data: Answers) -> dict[str, Any]:
        return {"annotators": data.annotators} if self.reads_annotators else {}


METHODS = {
    "tspte": Method("t-SPTE", "TSPTE", needs_confidence=True),
    "tste": Method("t-STE", "TSTE", drops_ties=True),
    "mvte": Method("MVTE", "MVTE", drops_ties=True),
    "mixture": Method("Annotator mixture", "AnnotatorMixture", reads_annotators=True),
    "reliability": Method("Reliability map", "AnnotatorReliability", reads_annotators=True),
    "distances": Method("Distance estimation", "DistanceEstimator", needs_confidence=True, estimates_pairs=True),
}


def take_part(report: Report, start: float, end: float) -> Report:
    return lambda share: report(start + share * (end - start))
