"""A method's accuracy on queries that it has not seen."""

import embedding
from tercet.answers import Answers
from tercet.methods import Method
from tercet.methods.base import EstimatorParameters
from tercet.progress import Progress
from tercet.statistics.accuracy import Accuracy, describe_accuracy, is_ample

# In sets of three items.
MIN_HELD_OUT = 10


def score_held_out(
    method: Method, answers: Answers, parameters: EstimatorParameters, seed: int, progress: Progress
) -> Accuracy | None:
    """Fit without a part of the queries and predict those. Too few of them give None.

    `answers` includes the rows that this method cannot fit, so that a seed gives every method the same test.
    """
    train, test = answers.drop_unseen_items().hold_out(seed)
    train = train.select(method.find_usable(train))
    n_sets = embedding.metrics.group_by_query(test.rows).max() + 1 if len(test) else 0
    if n_sets < MIN_HELD_OUT or not train.is_decided.any():
        return None
    hits = method.mark_hits(method.fit_quietly(train, parameters, progress), test)
    return describe_accuracy(test, hits, had_ample=is_ample(train, method.count_unknowns(len(train.items))))
