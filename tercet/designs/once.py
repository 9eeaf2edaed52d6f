"""Random queries that are asked once each, and a few shared ones that everyone answers.

For a map, a new query is worth more than another answer to an old one. On real answers about materials, 60 queries
per item asked once gave as good a map as 40 asked five times.
"""

from tercet.designs.balanced import Balanced
from tercet.tasks import Task

# Shared queries lengthen every session, so there is one for this many ordinary trials.
TRIALS_PER_SHARED_QUERY = 4
# A noise ceiling takes ten.
FEWEST_SHARED_QUERIES, MOST_SHARED_QUERIES = 10, 30


class Once(Balanced):
    name = "once"
    title = "Each query once, with some shared queries"
    summary = "The queries are random, with {balance}, and each is asked once."
    noun = "each query once"
    queries_per_item = 60
    answers_per_query = 1
    answers_rule = "This design asks each query once."

    def find_obstacle(self, task: Task) -> str:
        return "" if task.splits_by_items else f"Each set of items should get several people's {task.noun}s."

    def count_shared_queries(self, n_trials: int) -> int:
        return min(max(FEWEST_SHARED_QUERIES, n_trials // TRIALS_PER_SHARED_QUERY), MOST_SHARED_QUERIES)


ONCE = Once()
