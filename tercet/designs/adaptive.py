"""One answer each to the queries that are expected to improve the map the most.

A study starts with all its queries drawn at random. As answers arrive, those marked "fallback" that nobody has been
given are replaced by better ones. A tenth stay random, so that accuracy can be measured fairly.
"""

import numpy as np

from tercet.designs.balanced import Balanced
from tercet.designs.base import Asked, Pool
from tercet.tasks import Task

RANDOM_EVERY = 10
# For the methods text. A study stores it, so that the text stays true if the rule changes.
RULE = (
    "by the expected regret of predicting their answers from the posterior of a Bayesian triplet embedding, "
    "in batches that were spread over the items"
)


class Adaptive(Balanced):
    name = "adaptive"
    title = "Adaptive: one answer each to the queries that teach the most"
    summary = "The queries are chosen adaptively, and each is asked once."
    sampler = "adaptive"
    noun = "the adaptive design"
    button = "Use adaptive queries"
    answers_per_query = 1
    answers_rule = "An adaptive study takes one answer per query."
    adapts = True
    marks = ("random", *["fallback"] * (RANDOM_EVERY - 1))

    def draw_queries(self, pool: Pool, n_queries: int, seed: int) -> np.ndarray:
        drawn = super().draw_queries(pool, n_queries, seed)
        # The positions that stay random get the first rounds, so the items take turns as their target.
        is_fallback = np.arange(n_queries) % RANDOM_EVERY > 0
        rows = np.empty_like(drawn)
        rows[np.argsort(is_fallback, kind="stable")] = drawn
        return rows

    def find_obstacle(self, task: Task) -> str:
        return "" if task.can_adapt else "This task cannot choose its queries adaptively."

    def recommend(self, task: Task, n_items: int, noun: str) -> str:
        return "An adaptive study asks each query once, and chooses those that should improve the map the most."

    def describe(self, asked: Asked) -> str:
        if not asked.n_adaptive:
            return "Queries were drawn at random."
        rule = ", and later ".join(asked.rules)
        if asked.feature_model:
            rule += f", with features from {asked.feature_model} as a prior"
            if not asked.uses_features:
                rule += " for part of it"
        n_random = asked.n_answers - asked.n_adaptive
        rest = f"{n_random:,} of the answers {'was to a query' if n_random == 1 else 'were to queries'}"
        return f"Queries were chosen during the study {rule}; {rest} drawn at random instead."


ADAPTIVE = Adaptive()
