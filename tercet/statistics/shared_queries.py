"""A map's accuracy on the queries that everyone was asked, and how far annotators agree on them."""

from dataclasses import replace

import numpy as np
from msgspec.structs import asdict

from embedding._query_sets import number_sets
from tercet.answers import Answers
from tercet.methods import Method
from tercet.methods.base import EstimatorParameters
from tercet.progress import Progress
from tercet.statistics.accuracy import Accuracy, describe_accuracy, is_ample
from tercet.statistics.ceiling import CeilingScore, score_against_ceiling
from tercet.statistics.cross_validation import compare_with_agreement


class SharedAccuracy(Accuracy, frozen=True, kw_only=True):
    n_answers: int
    # Between two annotators, if any of the queries has several.
    agreement: float | None
    ceiling: CeilingScore | None = None


def select_shared_answers(answers: Answers) -> Answers | None:
    """Those that were set aside, with the same `items` as the others. No map could place any further item."""
    aside = answers.set_aside
    if aside is None or aside.kinds is None:
        return None
    positions = {item: position for position, item in enumerate(answers.items.tolist())}
    rows = np.array([positions.get(item, -1) for item in aside.items.tolist()], dtype=np.int32)[aside.rows]
    shared = replace(aside, items=answers.items, rows=rows)
    return shared.select((aside.kinds == "shared") & (rows >= 0).all(axis=1))


def find_same_items(answers: Answers, others: Answers) -> np.ndarray:
    """Mark the answers whose set of items is also that of one of the others."""
    sets = number_sets(np.concatenate([answers.rows, others.rows]))
    return np.isin(sets[: len(answers)], sets[len(answers) :])


def select_predictable(shared: Answers, train: Answers) -> Answers:
    return shared.select(shared.is_decided & np.isin(shared.rows, train.rows).all(axis=1))


def score_shared_queries(
    method: Method, ordinary: Answers, shared: Answers, parameters: EstimatorParameters, progress: Progress
) -> SharedAccuracy | None:
    """Both are single answers with the same `items`. The map sees no answer on the three items of a shared query."""
    if not len(shared):
        return None
    train = ordinary.select(~find_same_items(ordinary, shared) & method.find_usable(ordinary))
    test = select_predictable(shared, train)
    if not len(test) or not train.is_decided.any():
        return None
    hits = method.mark_hits(method.fit_quietly(train, parameters, progress), test)
    agreement, _ = compare_with_agreement(test, hits)
    score = describe_accuracy(test, hits, had_ample=is_ample(train, len(train.items)))
    return SharedAccuracy(
        **asdict(score),
        n_answers=len(test),
        agreement=agreement.agreement if agreement else None,
        ceiling=score_against_ceiling(test, hits, is_shared=True),
    )
