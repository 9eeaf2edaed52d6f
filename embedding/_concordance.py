"""How often two series of numbers put their entries in the same order, in n log n steps."""

import numpy as np

from embedding._jit import compiled
from embedding._types import Floats, Integers


def count_concordant(units: Integers, observed: Floats, predicted: Floats) -> tuple[Floats, Floats]:
    """Compare each entry with those of its unit that have another observed value.

    Return with how many of them `predicted` has the same order, and their number. Equal predictions count half.
    """
    order = np.lexsort([predicted, units])
    is_new = np.append(True, (np.diff(predicted[order]) != 0) | (np.diff(units[order]) != 0))
    levels = np.empty(len(order), np.int64)
    levels[order] = is_new.cumsum()
    order = np.lexsort([observed, units])
    counts = np.zeros((2, len(order)))
    columns = units.astype(np.int64), observed.astype(np.float64)
    _count_lower(order, *columns, levels, counts)
    _count_lower(order[::-1].copy(), *columns, levels.max() + 1 - levels, counts)
    return counts[0], counts[1]


@compiled
def _count_lower(order: Integers, units: Integers, observed: Floats, levels: Integers, counts: Floats) -> None:
    """Compare each entry with those before it in `order`. A Fenwick tree holds the levels of those in its unit."""
    start = 0
    while start < len(order):
        end, lowest, highest = start, len(order), 0
        while end < len(order) and units[order[end]] == units[order[start]]:
            lowest, highest = min(lowest, levels[order[end]]), max(highest, levels[order[end]])
            end += 1
        tree, n_added = np.zeros(highest - lowest + 2), 0
        for position in range(start, end):
            entry = order[position]
            while observed[order[start + n_added]] != observed[entry]:
                node = levels[order[start + n_added]] - lowest + 1
                while node < len(tree):
                    tree[node] += 1
                    node += node & -node
                n_added += 1
            counts[1, entry] += n_added
            # Half of those below its level, and half of those up to it.
            for top in range(levels[entry] - lowest, levels[entry] - lowest + 2):
                node = top
                while node > 0:
                    counts[0, entry] += tree[node] / 2
                    node -= node & -node
        start = end
