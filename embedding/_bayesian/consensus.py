"""The one map whose dissimilarities are closest to their means over all draws.

The mean of the draws' positions would put an uncertain item near the centre, where it seems close to everything.
"""

import numpy as np

from embedding._bayesian.model import Model
from embedding._bayesian.pairs import Kernel, Pairs, encode_pairs
from embedding._solver import Solver
from embedding._types import Floats

# Pairs count by how often they were compared. Beside those, all pairs together count this share as much.
EVEN_SHARE = 0.1
# All pairs are represented by at most so many for each item.
_PAIRS_PER_ITEM = 100
_N_STEPS = 50
_SIZES = (3, 4, 6, 8, 12, 16, 24)
# A map gets axes beyond those that count as supported while they explain more than this share of the dissimilarities.
MAX_LOSS = 0.002
# As a share of the variance in dissimilarities.
_LARGE_SPECIFICS = 0.02


class Consensus:
    def __init__(
        self, model: Model, draws: Floats, kernel: Kernel, rng: np.random.Generator, specifics: Floats | None = None
    ) -> None:
        """`specifics` are added to the mean dissimilarities of the model's pairs."""
        n_items = draws.shape[1]
        counts = model.add_by_pair([block.weights for block in model.blocks])
        if n_items <= 2 * _PAIRS_PER_ITEM:
            first, second = np.triu_indices(n_items, 1)
        else:
            first = np.arange(n_items).repeat(_PAIRS_PER_ITEM)
            second = (first + rng.integers(1, n_items, len(first))) % n_items
        even = np.full(len(first), EVEN_SHARE * max(1, counts.sum()) / len(first))
        both = np.concatenate([model.pairs.codes, encode_pairs(first, second, n_items)])
        codes, numbers = np.unique(both, return_inverse=True)
        weights = np.bincount(numbers, np.concatenate([counts, even]))
        self._pairs, self._weights = Pairs(n_items, codes), (weights / weights.sum()).astype(np.float32)

        self._kernel, self._goal, self._variance = kernel, np.zeros(len(codes), np.float32), 0.0
        for points in draws:
            values = kernel.apply(self._pairs.measure(points)).values
            self._goal += values / len(draws)
            self._variance += float(self._weights @ np.square(values - self._weights @ values)) / len(draws)
        self._n_steps, self._max_loss = _N_STEPS, MAX_LOSS
        if specifics is not None:
            self._goal[numbers[: len(specifics)]] += specifics
            # They are small, and lie in axes that start from nothing.
            self._n_steps, self._max_loss = 4 * _N_STEPS, MAX_LOSS / 4
            if self._weights[numbers[: len(specifics)]] @ np.square(specifics) > _LARGE_SPECIFICS * self._variance:
                # A kernel that levels off cannot tell far pairs apart, so the distances follow the answers' own scale.
                self._kernel = kernel._replace(power=max(kernel.power, 0.5)) if model.kernel is None else kernel

    def measure_loss(self, points: Floats) -> tuple[float, Floats]:
        """Return the share of a draw's variance in dissimilarities that a map misses, and its gradient."""
        points = np.ascontiguousarray(points, np.float32)
        found = self._kernel.apply(self._pairs.measure(points))
        errors = found.values - self._goal
        # Adding a constant to all dissimilarities changes no answer.
        errors -= self._weights @ errors
        weighted = self._weights * errors / self._variance
        return float(weighted @ errors), self._pairs.pull_back(points, 2 * weighted * found.slopes).astype(float)

    def fit(self, start: Floats) -> tuple[Floats, float]:
        """Return the map and its loss."""
        scale = self._pairs.add_by_item(self._weights)[:, None] ** -0.5
        return Solver(None, 1).descend(self.measure_loss, start.astype(float), scale, self._n_steps, 1e-7)

    def fit_fewest(self, mean: Floats, n_least: int) -> Floats:
        """Return the map in the fewest axes, from `n_least` up, that is nearly as close as the one in all."""
        widest, least_loss = self.fit(mean)
        for size in [n_least, *(size for size in _SIZES if size > n_least)]:
            if size < mean.shape[1]:
                points, loss = self.fit(mean[:, :size])
                if loss < least_loss + self._max_loss:
                    return points
        return widest
