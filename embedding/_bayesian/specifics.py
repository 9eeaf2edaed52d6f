"""What ratings and arrangements say about single pairs, beyond the plausible maps.

Those maps switch off any axis that is too weak to be sure of. But real items differ in many weak ways, which the plain
mean of a pair's values keeps. So the final map aims at each pair's fitted dissimilarity plus a share of its mean
residual. For m values, that share is m r / (1 + (m - 1) r), as for a random effect. Cross-validation chooses r.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from embedding._bayesian.measured import list_measured
from embedding._bayesian.model import Model, State
from embedding._bayesian.responses import Responses
from embedding._types import Floats, Integers

_N_FOLDS = 3
# With more values than this, one fold measures r well enough.
_AMPLE_VALUES = 20_000
_CORRELATIONS = np.linspace(0, 0.95, 20)
# A gain under this many standard errors may be luck.
_LEAST_Z_SCORE = 2


def choose_correlation(
    model: Model, responses: Responses, sample: Callable[[Model], list[State]], rng: np.random.Generator
) -> float:
    """Return r. `sample` draws plausible maps for a model."""
    folds, blocks = _deal_folds(responses, rng), list_measured(model)
    counts = model.add_by_pair([np.ones(len(block.weights)) for block in blocks])
    if not folds.any() or counts.max() < 2:
        return 0
    tests = []
    for fold in range(1 if len(folds) > _AMPLE_VALUES else folds.max() + 1):
        # A weight of 0 would make a person look absent.
        kept = [np.where(folds[block.answers] == fold, 1e-6, block.weights).astype(np.float32) for block in blocks]
        trained = replace(model, blocks=[replace(one, weights=own) for one, own in zip(blocks, kept, strict=True)])
        states = sample(trained)
        means, totals = _average_residuals(trained, states)
        for block, (residuals, slopes) in zip(blocks, _list_residuals(model, states), strict=True):
            is_test = folds[block.answers] == fold
            pairs = block.compared[0, is_test]
            tests.append([residuals[is_test], slopes[is_test] * means[pairs], totals[pairs]])
    residuals, offered, totals = np.concatenate(tests, axis=1)

    def measure_losses(correlation: float) -> Floats:
        return np.square(residuals - _share(totals, correlation) * offered)

    best = min(_CORRELATIONS, key=lambda correlation: measure_losses(correlation).sum())
    products = residuals * _share(totals, best) * offered
    return float(best) if products.sum() > _LEAST_Z_SCORE * np.linalg.norm(products) else 0


def estimate_specifics(model: Model, states: list[State], correlation: float) -> Floats:
    """Return what to add to the dissimilarity of each of the model's pairs."""
    means, totals = _average_residuals(model, states)
    return _share(totals, correlation) * means


def _deal_folds(responses: Responses, rng: np.random.Generator) -> Integers:
    """By person if there are several, else by screen or by rating."""
    groups = responses.annotators
    if not np.ptp(groups):
        groups = responses.units if responses.is_arranged and responses.units is not None else np.arange(len(groups))
    numbers = np.unique(groups, return_inverse=True)[1]
    return rng.permutation(numbers.max() + 1)[numbers] % _N_FOLDS


def _share(totals: Floats, correlation: float) -> Floats:
    return totals * correlation / (1 + (totals - 1) * correlation)


def _list_residuals(model: Model, states: list[State]) -> list[tuple[Floats, Floats]]:
    """For each block, its values' residuals, and how fast their predictions grow with the dissimilarity."""
    values = sum(state.kernel.apply(model.pairs.measure(state.points)).values for state in states) / len(states)
    boldness, found = np.mean([state.habits.boldness[0] for state in states]), []
    for block in list_measured(model):
        leads = block.find_leads(np.asarray(values))
        found.append((block.values - boldness * block.predict_signal(leads), boldness * block.measure_slopes(leads)))
    return found


def _average_residuals(model: Model, states: list[State]) -> tuple[Floats, Floats]:
    """For each pair, the mean in units of the dissimilarity, and the total weight."""
    weights = [block.weights for block in model.blocks]
    shifts = [residuals / slopes for residuals, slopes in _list_residuals(model, states)]
    totals = model.add_by_pair(weights)
    return model.add_by_pair(list(map(np.multiply, weights, shifts))) / totals, totals
