"""A map's accuracy on the queries that everyone was asked, and how far annotators agree on them."""

from typing import Any

import numpy as np

import embedding
from tercet.answers import Answers
from tercet.methods import Method
from tercet.progress import Report
from tercet.statistics.accuracy import describe_accuracy, is_ample
from tercet.statistics.cross_validation import compare_with_agreement


def score_shared_queries(
    method: Method, ordinary: Answers, shared: Answers, parameters: dict[str, Any], report: Report
) -> dict[str, Any] | None:
    """Both are single answers with the same `items`. The map sees no answer on the three items of a shared query."""
    if not len(shared):
        return None
    sets = embedding.metrics.group_by_query(np.concatenate([ordinary.rows, shared.rows]))
    train = ordinary.select(~np.isin(sets[: len(ordinary)], sets[len(ordinary) :]) & method.find_usable(ordinary))
    test = shared.select(shared.is_decided & np.isin(shared.rows, train.rows).all(axis=1))
    if not len(test) or not train.is_decided.any():
        return None
    hits = method.mark_hits(method.fit_quietly(train, parameters, report), test)
    agreement, _ = compare_with_agreement(test, hits)
    return {
        **describe_accuracy(test, hits, had_ample=is_ample(train, len(train.items))),
        "n_answers": len(test),
        "agreement": agreement and agreement["agreement"],
    }
