"""How far a map would move if some of its answers pulled harder."""

import numpy as np

from embedding._bayesian.model import Model, State
from embedding._types import Floats, Integers

_N_SOLVER_STEPS = 12


class Curvature:
    """The posterior's precision about a map: the outer products of the answers' gradients, and the prior's."""

    def __init__(self, model: Model, state: State) -> None:
        self._model, self._points = model, state.points
        self._slopes = state.kernel.apply(model.pairs.measure(state.points)).slopes
        self._by_leads = model.differentiate_leads(state)
        self._prior = 1 / np.maximum(np.square(state.points).mean(axis=0), 1e-8)
        # Good enough to precondition with: an item's answers, times an axis's share of the gradients.
        self._information = [
            np.square(own).sum(axis=0) / np.maximum(block.weights, 1)
            for block, own in zip(model.blocks, self._by_leads, strict=True)
        ]
        by_pair = model.add_by_pair(self._information)
        by_item = model.pairs.add_by_item(4 * by_pair * self._slopes**2 * model.pairs.measure(state.points))
        self.diagonal = by_item[:, None] / self._prior + self._prior

    def pull(self, is_included: np.ndarray) -> Floats:
        """Return the gradient of the log-likelihood of these answers."""
        blocks = self._model.blocks
        return self._pull_back(
            [own * is_included[block.answers] for block, own in zip(blocks, self._by_leads, strict=True)]
        )

    def add_information(self, groups: Integers) -> np.ndarray:
        """Return how firmly each group's answers hold the map."""
        of_rows = np.concatenate([groups[block.answers] for block in self._model.blocks])
        return np.bincount(of_rows, np.concatenate(self._information))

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
            own * ((own * block.find_leads(changes)).sum(axis=0) / block.weights)
            for block, own in zip(self._model.blocks, self._by_leads, strict=True)
        ]
        return self._pull_back(responses) + self._prior * shift

    def _pull_back(self, by_leads: list[Floats]) -> Floats:
        by_value = np.zeros(len(self._model.pairs), np.float32)
        for block, by_lead in zip(self._model.blocks, by_leads, strict=True):
            block.add_by_pair(by_lead, by_value)
        return self._model.pairs.pull_back(self._points, by_value * self._slopes)
