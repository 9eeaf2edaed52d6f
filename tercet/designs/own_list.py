"""The queries that the researcher has listed."""

import numpy as np

from tercet.designs.base import Design, Pool


class OwnList(Design):
    name = "own"
    title = "My own list of queries"
    summary = "The queries come from your own list."
    source = "chosen by the researchers"
    sampler = "own"
    noun = "this design"
    button = "Use your own list again"
    uses_list = True

    def count_queries(self, pool: Pool, n_wanted: int) -> int:
        return pool.count_list()

    def draw_queries(self, pool: Pool, n_queries: int, seed: int) -> np.ndarray:
        return pool.read_list()


OWN_LIST = OwnList()
