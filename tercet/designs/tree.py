"""A spanning tree over the pairs of items, as Algorithm 1 of Mojsilovic and Ukkonen (2019) needs it."""

from math import comb

import numpy as np

from embedding.designs import spanning_tree
from tercet.designs.base import Design, Pool
from tercet.errors import Refusal
from tercet.tasks import Task

N_ATTEMPTS = 100


class Tree(Design):
    name = "tree"
    title = "A spanning tree, for the paper's distance estimator"
    summary = "The queries form a spanning tree, for estimating distances."
    source = "forming a spanning tree over the pairs of items"
    sampler = "tree"
    noun = "a spanning tree of these items"
    button = "Use a spanning tree"
    needs_every_answer = "A spanning tree needs an answer to every query."

    def count_queries(self, pool: Pool, n_wanted: int) -> int:
        return _count_edges(pool.n_items)

    def draw_queries(self, pool: Pool, n_queries: int, seed: int) -> np.ndarray:
        """A tree needs all its queries, so the items are shuffled until none of them is reserved."""
        rng, tree = np.random.default_rng(seed), spanning_tree(pool.n_items)
        for _ in range(N_ATTEMPTS):
            rows = pool.task.list_queries(rng.permutation(pool.n_items)[tree])
            if not any((rows == row).all(axis=1).any() for row in pool.reserved):
                return rng.permutation(rows)
        raise Refusal(
            "With so few items, a spanning tree would repeat your calibration or shared queries. "
            "Use obvious calibration queries and random shared ones instead."
        )

    def find_obstacle(self, task: Task) -> str:
        if task.has_confidence:
            return ""
        return "A spanning tree needs to know how sure each answer was, which only the slider asks."

    def recommend(self, task: Task, n_items: int, noun: str) -> str:
        return (
            f"A spanning tree has about one query per pair of {noun}s: {_count_edges(n_items):,} queries for yours. "
            "It is the design for the distance estimator of Mojsilovic and Ukkonen (2019)."
        )


def _count_edges(n_items: int) -> int:
    return comb(n_items, 2) - 1


TREE = Tree()
