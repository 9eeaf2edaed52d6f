"""A method's accuracy on queries that it has not seen."""

from typing import NamedTuple

import numpy as np

from tercet.answers import Answers
from tercet.judgements import Judgements
from tercet.methods import Method
from tercet.methods.base import EstimatorParameters
from tercet.progress import Progress
from tercet.statistics.accuracy import Accuracy, describe_accuracy, is_ample
from tercet.statistics.ceiling import CeilingScore, score_against_ceiling
from tercet.statistics.shared_queries import find_same_items, select_predictable, select_shared_answers

# In sets of items, and in screens where those are split singly.
MIN_HELD_OUT, MIN_HELD_OUT_SCREENS = 10, 3


class HeldOut(NamedTuple):
    score: Accuracy | None = None
    ceiling: CeilingScore | None = None
    correlation: float | None = None


def score_held_out(
    method: Method, answers: Answers, parameters: EstimatorParameters, seed: int, progress: Progress
) -> HeldOut:
    """Fit without a part of the queries and predict those. Too few of them give no score.

    `answers` includes the rows that this method cannot fit, so that a seed gives every method the same test.
    """
    train, test = answers.drop_unseen_items().hold_out(seed)
    train = train.select(method.find_usable(train))
    n_sets = test.number_sets().max() + 1 if len(test) else 0
    if n_sets < (MIN_HELD_OUT if answers.task.splits_by_items else MIN_HELD_OUT_SCREENS) or not train.is_decided.any():
        return HeldOut()
    model = method.fit_quietly(train, parameters, progress)
    hits = method.mark_hits(model, test)
    score = describe_accuracy(test, hits, had_ample=is_ample(train, method.count_unknowns(len(train.items))))

    ceiling = score_against_ceiling(test, hits, others=train)
    if shared := select_shared_answers(train):
        unseen = select_predictable(shared.select(~find_same_items(shared, train)), train)
        on_shared = score_against_ceiling(unseen, method.mark_hits(model, unseen), is_shared=True)
        if on_shared and (not ceiling or on_shared.n_answers > ceiling.n_answers):
            ceiling = on_shared
    return HeldOut(score, ceiling, _correlate(model.embedding_, test) if answers.task.n_values else None)


def _correlate(points: np.ndarray, test: Answers) -> float | None:
    """Spearman's, with the ranks taken within each person's ratings or each screen."""
    judged = Judgements.of(test)
    observed, predicted = judged.rank(judged.values), judged.rank(judged.measure_distances(points))
    lengths = np.linalg.norm(observed) * np.linalg.norm(predicted)
    return round(float(observed @ predicted / lengths), 9) if lengths else None
