"""Random queries, in which the items take turns."""

import numpy as np

from tercet.designs.base import Design, Pool


class Balanced(Design):
    name = "balanced"
    title = "Random queries, each item the target equally often"
    summary = "The queries are random, with {balance}."
    source = "drawn at random with {balance}"
    sampler = "random"
    noun = "the default design"
    takes_number = True

    def count_queries(self, pool: Pool, n_wanted: int) -> int:
        n_possible = pool.task.count_balanced_queries(pool.n_items, pool.reserved)
        return max(0, min(n_wanted, n_possible, pool.n_spare))

    def draw_queries(self, pool: Pool, n_queries: int, seed: int) -> np.ndarray:
        return pool.task.draw_balanced_queries(pool.n_items, n_queries, seed, pool.reserved)


BALANCED = Balanced()
