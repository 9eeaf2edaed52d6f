"""Answers on the same items share whatever no map can fit about them, so they say less than as many independent ones.

Their weights are divided by the design effect 1 + r (m - 1), where m is their number and r the correlation of their
residuals.
"""

from dataclasses import replace

import numpy as np

from embedding._bayesian.model import Model, State
from embedding._bayesian.responses import Block
from embedding._types import Integers
from embedding.metrics import group_by_query

# Until the pilot has measured it.
_FIRST_CORRELATION = 0.03


class Repeats:
    def __init__(self, model: Model, rows: Integers) -> None:
        """`model` has the full weights, and `rows` the items of each answer."""
        self._model = model
        self._sets = group_by_query(rows) if len(rows) else np.zeros(1, int)
        sizes = np.zeros(self._sets.max() + 1)
        for block in model.blocks:
            np.add.at(sizes, self._sets[block.answers], block.weights.astype(float))
        self._n_others = np.maximum(sizes - 1, 0)

    def reweigh(self, pilot: State | None) -> list[Block]:
        correlation = self.estimate_correlation(pilot) if pilot else _FIRST_CORRELATION
        factors = (1 / (1 + correlation * self._n_others)).astype(np.float32)[self._sets]
        return [replace(block, weights=block.weights * factors[block.answers]) for block in self._model.blocks]

    def estimate_correlation(self, state: State) -> float:
        """A choice has a residual for each of its pairs. Those of one set of items are added up by pair."""
        if not self._n_others.any():
            return 0
        model, cells, residuals = self._model, [], []
        alone = possible = 0.0
        for block, by_lead in zip(model.blocks, model.differentiate_leads(state), strict=True):
            repeated = np.flatnonzero(self._n_others[self._sets[block.answers]])
            sets = self._sets[block.answers[repeated]]
            residuals.append(np.vstack([-by_lead.sum(axis=0), by_lead])[:, repeated].astype(float))
            cells.append(sets * len(model.pairs) + block.compared[:, repeated])
            squares = np.square(residuals[-1]).sum(axis=0) / np.maximum(block.weights[repeated], 1)
            alone, possible = alone + squares.sum(), possible + squares @ self._n_others[sets]
        numbers = np.unique(np.concatenate(cells, axis=None), return_inverse=True)[1]
        together = np.square(np.bincount(numbers, np.concatenate(residuals, axis=None))).sum()
        return float(np.clip((together - alone) / (possible + 1e-30), 0, 1))
