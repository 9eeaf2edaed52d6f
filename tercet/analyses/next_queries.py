"""Adaptive queries, from a fit of the method `auto`."""

import numpy as np

from embedding import designs
from tercet.analyses.fits import Estimate
from tercet.answers import Answers
from tercet.methods import METHODS
from tercet.methods.base import EstimatorParameters
from tercet.progress import Progress


def is_ready_to_adapt(answers: Answers) -> bool:
    return bool(answers.features) or len(answers) >= designs.min_answers_to_adapt(len(answers.items))


def fit_every_item(answers: Answers, parameters: EstimatorParameters, progress: Progress) -> Estimate:
    """With features, it works before there are enough answers for a result, or any."""
    model = METHODS["auto"].fit_quietly(answers, parameters, progress)
    return Estimate(model, parameters, given=answers, ordered=answers, usable=answers)


def choose_queries(estimate: Estimate, candidates: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """Return the positions of the candidates to ask next. Their items are positions in `estimate.given.items`."""
    # The web process imports this module, and should not load numba.
    from embedding._informative import choose_informative

    fitted = estimate.usable
    # The model has only the items with answers, in the same order. The others are numbered after them.
    is_unseen = ~np.isin(estimate.given.items, fitted.items)
    numbers = np.argsort(is_unseen, kind="stable").argsort()
    return choose_informative(estimate.model, fitted.to_choices(), numbers[candidates], fitted.task.n_targets, n, rng)
