"""The public sets of real answers, one answer a row, and a study replayed from them."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import tercet
from embedding import metrics
from tercet.analyses.fits import Estimate
from tercet.analyses.next_queries import choose_queries, fit_every_item, is_ready_to_adapt
from tercet.answers import Answers
from tercet.designs.adaptive import RANDOM_EVERY
from tercet.features import attach_features, read_features
from tercet.methods import METHODS, Method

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


@cache
def read_answers(folder: Path, name: str, *, with_features: bool = False) -> Answers:
    table = tercet.read(folder / FILES[name])
    rows, confidence, people = table.rows, table.confidence, table.annotators
    if name != VOTE_SHARES and table.has_confidence:
        votes_for = np.rint(table.confidence * table.weights).astype(int)
        against = rows[:, [0, 2, 1]].repeat(table.weights.astype(int) - votes_for, axis=0)
        rows = np.concatenate([rows.repeat(votes_for, axis=0), against])
        confidence, people = np.full(len(rows), np.nan), None
    answers = Answers(table.task, table.items, rows, confidence, np.ones(len(rows)), people)
    answers = replace(answers, annotator_names=table.annotator_names)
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
    """The accuracy of t-STE or t-SPTE, by default in two dimensions."""
    method = choose_method(train)
    return method.mark_hits(
        method.fit_quietly(train, {"random_state": seed, **parameters}, lambda _: None), test
    ).mean()


def fit_auto(known: Answers, seed: int, **parameters: object) -> Estimate:
    return fit_every_item(known, {"random_state": seed, **parameters}, lambda _: None)


def score_auto(estimate: Estimate, test: Answers) -> float:
    return METHODS["auto"].mark_hits(estimate.model, test).mean()


def replay(
    answers: Answers, sizes: Sequence[int], seed: int, *, adapts: bool, **parameters: object
) -> Iterator[tuple[Estimate, Answers]]:
    """At each size, yield the fit of `auto` to what has been revealed, and the held-out answers.

    As on the site, that fit also chooses the next queries, of which a tenth stay random.
    """
    rng = np.random.default_rng(seed)
    pool, test = split(answers, rng)
    # The order of a query's items would be its answer.
    queries, is_asked = pool.task.list_queries(pool.rows), np.zeros(len(pool), dtype=bool)
    estimate = fit_auto(pool.select(is_asked), seed, **parameters) if adapts and pool.features else None
    for size in sizes:
        n_more = size - is_asked.sum()
        n_adaptive = n_more - n_more // RANDOM_EVERY if adapts and estimate and is_ready_to_adapt(estimate.given) else 0
        # The pool is in random order, and the same for both designs.
        is_asked[np.flatnonzero(~is_asked)[: n_more - n_adaptive]] = True
        if estimate and n_adaptive:
            is_asked[np.flatnonzero(~is_asked)[choose_queries(estimate, queries[~is_asked], n_adaptive, rng)]] = True
        estimate = fit_auto(pool.select(is_asked.copy()), seed, **parameters)
        yield estimate, test


def trace_curve(answers: Answers, per_item: Sequence[int], seed: int, *, adapts: bool) -> list[float]:
    sizes = [n * len(answers.items) for n in per_item]
    return [score_auto(*step) for step in replay(answers, sizes, seed, adapts=adapts)]
