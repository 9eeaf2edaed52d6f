"""Answers are not independent: those on the same items share the map's misfit, and those of one person share a view.

Repeated queries are given less weight, by their design effect. For people, the draws are widened by the part of the
cluster-robust (sandwich) covariance that independent answers do not explain.
"""

from dataclasses import replace

import numpy as np

from embedding._bayesian.model import Model, State
from embedding._bayesian.pairs import add_by_pair, find_leads
from embedding._types import Floats, Integers

# Fewer people cannot show how much people differ. It is an effective number, which three reach if they share the work.
MIN_SAMPLE_OF_ANNOTATORS = 2.5
# More people than this are dealt into as many groups.
_MAX_GROUPS = 16
_N_SHUFFLES = 3
_N_SOLVER_STEPS = 12
# What all items together say about one item counts as much as this many more people.
BORROWED_FREEDOM = 6
# A direction in which people differ by less than this share of the noise is not worth solving for.
_LEAST_EXCESS = 0.05


def discount_repeats(model: Model, state: State, sets: Integers) -> Model:
    """`sets` numbers the answers so that those on the same items share a number."""
    cells, residuals, weights, of_sets = [], [], [], []
    for block, by_lead in zip(model.blocks, model.differentiate_leads(state), strict=True):
        own_sets = np.broadcast_to(sets[block.answers], block.compared.shape).ravel()
        cells.append(own_sets * len(model.pairs) + block.compared.ravel())
        residuals.append(np.vstack([-by_lead.sum(axis=0), by_lead]).ravel())
        weights.append(np.tile(block.weights, len(block.compared)))
        of_sets.append(own_sets)
    sizes = sum(np.bincount(sets[block.answers], block.weights, sets.max() + 1) for block in model.blocks)
    residual, weight = np.concatenate(residuals), np.concatenate(weights)
    others = np.maximum(sizes - 1, 0)
    n_others = others[np.concatenate(of_sets)]
    is_repeated = n_others > 0
    if not is_repeated.any():
        return model
    residual, weight, n_others = residual[is_repeated], weight[is_repeated], n_others[is_repeated]
    cell = np.unique(np.concatenate(cells)[is_repeated], return_inverse=True)[1]
    alone = residual**2 / np.maximum(weight, 1)
    together = np.square(np.bincount(cell, residual)).sum()
    correlation = np.clip((together - alone.sum()) / (alone @ n_others + 1e-30), 0, 1)
    factors = (1 / (1 + correlation * others)).astype(np.float32)
    blocks = [replace(block, weights=block.weights * factors[sets[block.answers]]) for block in model.blocks]
    return replace(model, blocks=blocks)


def count_effective(totals: np.ndarray) -> float:
    """Kish's effective number of clusters, which is lower the more their weights differ."""
    return float(totals.sum() ** 2 / (totals @ totals))


def group_people(annotators: Integers, weights: Floats) -> Integers:
    """Return each answer's group. People are dealt out by their weight, so the groups are of about one size."""
    ranks = np.argsort(np.argsort(-np.bincount(annotators, weights), kind="stable"))
    return (ranks % _MAX_GROUPS)[annotators]


def find_people_shifts(
    model: Model, state: State, groups: Integers, weights: Floats, rng: np.random.Generator
) -> Floats:
    """Return shifts of the map whose outer products add up to the covariance that other people would add."""
    curvature = _Curvature(model, state)
    totals = np.bincount(groups, weights)
    shares = totals / totals.sum()

    def list_pulls(of_answers: Integers) -> Floats:
        pulls = np.array([curvature.pull(of_answers == group).ravel() for group in range(len(shares))], float)
        # The map was fitted to each group too, which hides a part of its pull.
        return (pulls - shares[:, None] * pulls.sum(axis=0)) / np.sqrt(1 - shares)[:, None]

    def measure_overlap(pulls: Floats) -> Floats:
        return pulls / curvature.diagonal.mean(axis=1).repeat(model.n_axes) @ pulls.T

    pulls = list_pulls(groups)
    strengths, directions = np.linalg.eigh(measure_overlap(pulls))
    shuffled = [measure_overlap(list_pulls(rng.permutation(groups))) for _ in range(_N_SHUFFLES)]
    by_chance = np.linalg.eigvalsh(shuffled).mean(axis=0)
    # The first direction is the groups' sum, which is 0.
    excess = 1 - by_chance[1:] / np.maximum(strengths[1:], 1e-30)
    is_kept = excess > _LEAST_EXCESS
    combined = np.sqrt(excess[is_kept])[:, None] * (directions[:, 1:][:, is_kept].T @ pulls)
    shape = state.points.shape
    return np.array([curvature.solve(pull.reshape(shape)) for pull in combined]).reshape(-1, *shape)


def widen(deviations: Floats, shifts: Floats, n_groups: float, rng: np.random.Generator) -> Floats:
    """Add to the draws' deviations from their mean what other people would add. `n_groups` is an effective number."""
    if not len(shifts):
        return deviations
    freedom = n_groups - 1
    # A few people give each item only a rough covariance, so a part of it is spread as the posterior's own is.
    own_share = freedom / (freedom + BORROWED_FREEDOM)
    ratio = np.square(shifts).sum() / np.square(deviations).sum() * len(deviations)
    allowance = _allow_for_estimate(freedom + BORROWED_FREEDOM)
    mixed = np.tensordot(rng.standard_normal((len(deviations), len(shifts))), shifts, 1)
    widened = deviations * np.sqrt(1 + allowance * (1 - own_share) * ratio) + np.sqrt(allowance * own_share) * mixed
    return widened.astype(np.float32)


def _allow_for_estimate(freedom: float) -> float:
    """Hotelling's 95% quantile for two dimensions, as a multiple of the chi-squared one."""
    return freedom * (20 ** (2 / (freedom - 1)) - 1) / (2 * np.log(20))


class _Curvature:
    """The posterior's precision about a map: the outer products of the answers' gradients, and the prior's."""

    def __init__(self, model: Model, state: State) -> None:
        self._model, self._points = model, state.points
        self._slopes = state.kernel.apply(model.pairs.measure(state.points)).slopes
        self._by_leads = model.differentiate_leads(state)
        self._prior = 1 / np.maximum(np.square(state.points).mean(axis=0), 1e-8)
        # Good enough to precondition with: an item's answers, times an axis's share of the gradients.
        by_pair = np.zeros(len(model.pairs))
        for block, by_lead in zip(model.blocks, self._by_leads, strict=True):
            squares = np.square(by_lead).sum(axis=0) / np.maximum(block.weights, 1)
            np.add.at(by_pair, block.compared.ravel(), np.tile(squares.astype(float), len(block.compared)))
        by_item = model.pairs.add_by_item(4 * by_pair * self._slopes**2 * model.pairs.measure(state.points))
        self.diagonal = by_item[:, None] / self._prior + self._prior

    def pull(self, is_included: np.ndarray) -> Floats:
        """Return the gradient of the log-likelihood of these answers."""
        blocks = self._model.blocks
        return self._pull_back(
            [own * is_included[block.answers] for block, own in zip(blocks, self._by_leads, strict=True)]
        )

    def solve(self, pull: Floats) -> Floats:
        """Return the shift that a pull causes, by conjugate gradients."""
        shift, residual = np.zeros_like(pull), pull.copy()
        direction = residual / self.diagonal
        size = np.vdot(residual, direction)
        for _ in range(_N_SOLVER_STEPS):
            response = self._multiply(direction)
            length = size / np.vdot(direction, response)
            shift += length * direction
            residual -= length * response
            size, last_size = np.vdot(residual, residual / self.diagonal), size
            if size < 1e-4 * np.vdot(pull, shift):
                break
            direction = residual / self.diagonal + size / last_size * direction
        return shift

    def _multiply(self, shift: Floats) -> Floats:
        # The central difference of a square is exact at any length, and rounds least at the map's own.
        length = float(np.linalg.norm(self._points) / np.linalg.norm(shift))
        step, measure = (length * shift).astype(np.float32), self._model.pairs.measure
        changes = self._slopes * (measure(self._points + step) - measure(self._points - step)) / (2 * length)
        responses = [
            own * ((own * find_leads(changes, block.compared)).sum(axis=0) / block.weights)
            for block, own in zip(self._model.blocks, self._by_leads, strict=True)
        ]
        return self._pull_back(responses) + self._prior * shift

    def _pull_back(self, by_leads: list[Floats]) -> Floats:
        by_value = np.zeros(len(self._model.pairs), np.float32)
        for block, by_lead in zip(self._model.blocks, by_leads, strict=True):
            add_by_pair(by_lead, block.compared, by_value)
        return self._model.pairs.pull_back(self._points, by_value * self._slopes)
