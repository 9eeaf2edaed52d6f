"""Answers on the same items share whatever no map can fit about them, so they say less than as many independent ones.

Their weights are divided by the design effect 1 + r (m - 1), where m is their number and r the correlation of their
residuals.
"""

from dataclasses import replace

import numpy as np

from embedding._bayesian.model import Model, State
from embedding._types import Integers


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
