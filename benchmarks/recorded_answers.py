"""The public sets of real answers, one answer a row, and a study replayed from them."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

import tercet
from embedding import metrics
from tercet.answers import Answers
from tercet.features import attach_features, read_features
from tercet.methods import METHODS, Method

BATCH = 200
# These keep a replay quick. The site chooses from 30,000 candidates or more.
MAX_POOL, MAX_TESTS = 30_000, 15_000
# Here a row's share of votes stands in for a slider answer, since no public set has those.
VOTE_SHARES = "materials, vote shares"
FILES = {
    "food73": "food73.csv",
    "materials": "materials-train.csv",
    "cars": "cars/triplets.csv",
    "shapecolor": "shapecolor.csv",
    "alien-eggs": "alien-eggs/triplets.csv",
    "music": "music.csv",
    "social": "social/answers.csv",
    VOTE_SHARES: "materials-train.csv",
}
ITEMS = {
    "materials": "materials-images",
    "cars": "cars/images",
    "alien-eggs": "alien-eggs/images.zip",
    "social": "social/captions.csv",
}

# From the answers so far and the candidates, to the positions of so many of those.
Rule = Callable[[Answers, np.ndarray, int, np.random.Generator], np.ndarray]


@cache
def read_answers(folder: Path, name: str, *, with_features: bool = False) -> Answers:
    table = tercet.read(folder / FILES[name])
    rows, confidence = table.rows, table.confidence
    if name != VOTE_SHARES and table.has_confidence:
        votes_for = np.rint(table.confidence * table.weights).astype(int)
        against = rows[:, [0, 2, 1]].repeat(table.weights.astype(int) - votes_for, axis=0)
        rows = np.concatenate([rows.repeat(votes_for, axis=0), against])
        confidence = np.full(len(rows), np.nan)
    answers = Answers(table.task, table.items, rows, confidence, np.ones(len(rows)))
    return (
        attach_features(answers, read_features(save_features(folder, name))).drop_unseen_items()
        if with_features
        else answers
    )


def save_features(folder: Path, name: str) -> Path:
    """The table stays in the temporary folder for the next run."""
    if not (path := Path(tempfile.gettempdir(), f"tercet-features-{name}.csv")).exists():
        # In a process of its own, since PyTorch does not survive a fork.
        subprocess.run(
            [Path(sys.executable).with_name("tercet"), "features", folder / ITEMS[name], "--out", path], check=True
        )
    return path


def split(answers: Answers, rng: np.random.Generator) -> tuple[Answers, Answers]:
    """Return answers to draw from, in random order, and answers to a held-out fifth of the queries."""
    is_held_out = metrics.split_by_query(answers.rows, 0.2, rng)
    pool, test = (rng.permutation(np.flatnonzero(rows)) for rows in (~is_held_out, is_held_out & answers.is_decided))
    return answers.select(pool[:MAX_POOL]), answers.select(test[:MAX_TESTS])


def choose_method(answers: Answers) -> Method:
    return METHODS["tspte" if answers.has_confidence else "tste"]


def score(train: Answers, test: Answers, seed: int, **parameters: object) -> float:
    method = choose_method(train)
    return method.mark_hits(
        method.fit_quietly(train, {"random_state": seed, **parameters}, lambda _: None), test
    ).mean()


def choose_at_random(known: Answers, candidates: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    return rng.choice(len(candidates), n, replace=False)


def choose_as_the_site_does(known: Answers, candidates: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    return known.choose_queries(candidates, n, rng)


def replay(answers: Answers, rule: Rule, sizes: Sequence[int], seed: int) -> Iterator[tuple[Answers, Answers]]:
    """At each size, yield what has been revealed and the held-out answers."""
    pool, test = split(answers, rng := np.random.default_rng(seed))
    # The order of a query's items would be its answer.
    queries, is_asked = pool.task.list_queries(pool.rows), np.zeros(len(pool), dtype=bool)
    for size in sizes:
        while (n_more := min(BATCH, size - is_asked.sum())) > 0:
            is_asked[np.flatnonzero(~is_asked)[rule(pool.select(is_asked), queries[~is_asked], n_more, rng)]] = True
        yield pool.select(is_asked.copy()), test
