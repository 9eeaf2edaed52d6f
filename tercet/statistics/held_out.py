"""A method's accuracy on queries that it has not seen."""

from typing import NamedTuple

import embedding
from tercet.answers import Answers
from tercet.methods import Method
from tercet.methods.base import EstimatorParameters
from tercet.progress import Progress
from tercet.statistics.accuracy import Accuracy, describe_accuracy, is_ample
from tercet.statistics.ceiling import CeilingScore, score_against_ceiling
from tercet.statistics.shared_queries import find_same_items, select_predictable, select_shared_answers

# In sets of three items.
MIN_HELD_OUT = 10


class HeldOut(NamedTuple):
    score: Accuracy | None = None
    ceiling: CeilingScore | None = None


def score_held_out(
    method: Method, answers: Answers, parameters: EstimatorParameters, seed: int, progress: Progress
) -> HeldOut:
    """Fit without a part of the queries and predict those. Too few of them give no score.

    `answers` includes the rows that this method cannot fit, so that a seed gives every method the same test.
    """
    train, test = answers.drop_unseen_items().hold_out(seed)
    train = train.select(method.find_usable(train))
    n_sets = embedding.metrics.group_by_query(test.rows).max() + 1 if len(test) else 0
    if n_sets < MIN_HELD_OUT or not train.is_decided.any():
        return HeldOut()
    model = method.fit_quietly(train, parameters, progress)
    hits = method.mark_hits(model, test)
    score = describe_accuracy(test, hits, had_ample=is_ample(train, method.count_unknowns(len(train.items))))

    ceiling = score_against_ceiling(test, hits)
    if shared := select_shared_answers(train):
        unseen = select_predictable(shared.select(~find_same_items(shared, train)), train)
        on_shared = score_against_ceiling(unseen, method.mark_hits(model, unseen), is_shared=True)
        if on_shared and (not ceiling or on_shared.n_answers > ceiling.n_answers):
            ceiling = on_shared
    return HeldOut(score, ceiling)
