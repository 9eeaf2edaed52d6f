"""The public sets of real answers, one answer a row, and a study replayed from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import tercet
from benchmarks.sampling_rules import Known, Rule
from embedding import metrics

BATCH = 200
# Here a row's share of votes stands in for a slider answer, since no public set has those.
VOTE_SHARES = "materials, vote shares"
FILES = {
    "food73": "food73.csv",
    "alien-eggs": "alien-eggs/triplets.csv",
    "materials": "materials-train.csv",
    "cars": "cars/triplets.csv",
    "shapecolor": "shapecolor.csv",
    "music": "music.csv",
    VOTE_SHARES: "materials-train.csv",
}


@dataclass(frozen=True)
class Recorded:
    triplets: np.ndarray
    confidence: np.ndarray | None

    def select(self, rows: np.ndarray) -> "Recorded":
        return Recorded(self.triplets[rows], None if self.confidence is None else self.confidence[rows])


@cache
def read_answers(folder: Path, name: str) -> Recorded:
    table = tercet.read(folder / FILES[name])
    if name == VOTE_SHARES or not table.has_confidence or (table.weights == 1).all():
        return Recorded(table.rows, table.confidence if table.has_confidence else None)
    votes_for = np.rint(table.confidence * table.weights).astype(int)
    against = table.rows[:, [0, 2, 1]].repeat(table.weights.astype(int) - votes_for, axis=0)
    return Recorded(np.concatenate([table.rows.repeat(votes_for, axis=0), against]), None)


def replay(answers: Recorded, rule: Rule, sizes: Sequence[int], seed: int) -> Iterator[tuple[Known, float]]:
    """At each size, yield what has been revealed and its map's accuracy on a held-out fifth of the queries."""
    rng, n_items = np.random.default_rng(seed), int(answers.triplets.max()) + 1
    is_held_out = metrics.split_by_query(answers.triplets, 0.2, rng)
    test, pool = answers.select(is_held_out), answers.select(rng.permutation(np.flatnonzero(~is_held_out)))
    queries = np.column_stack([pool.triplets[:, 0], np.sort(pool.triplets[:, 1:])])
    is_asked = np.arange(len(queries)) < BATCH
    while True:
        asked = pool.select(is_asked)
        known = Known(asked.triplets, asked.confidence, queries[~is_asked], n_items, rng)
        if len(asked.triplets) in sizes:
            yield known, known.make_model().fit(asked.triplets, asked.confidence).score(test.triplets, test.confidence)
        if len(asked.triplets) >= max(sizes):
            return
        is_asked[np.flatnonzero(~is_asked)[rule(known, BATCH)]] = True
