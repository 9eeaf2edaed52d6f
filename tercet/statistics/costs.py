"""Rough times of a comparison's steps, by which its progress is divided. They are in seconds, but only ratios count."""

SECONDS_PER_FIT = 0.015
SECONDS_PER_TRIPLET = 0.4e-6
SECONDS_PER_TRIPLET_AND_AXIS = 0.25e-6
# A fit starts on a sample of this many triplets per item.
START_TRIPLETS_PER_ITEM = 100


def estimate_fit_cost(n_triplets: float, n_items: int, n_axes: int = 2) -> float:
    n_in_start = min(n_triplets, START_TRIPLETS_PER_ITEM * n_items)
    return SECONDS_PER_FIT + (n_triplets + n_in_start) * (SECONDS_PER_TRIPLET + n_axes * SECONDS_PER_TRIPLET_AND_AXIS)
