"""The rules behind `designs.most_informative`, which were selected by replaying recorded real answers.

Answers with a confidence, such as the site's slider answers, use expected error reduction. On real plain choices that
rule does worse than random queries, so plain choices use query by committee.
"""

import warnings

import numpy as np

from embedding._error_reduction import reduce_error
from embedding._geometry import compute_log_odds
from embedding._tste import TSPTE, TSTE
from embedding._types import Floats, Integers

_COMMITTEE_SIZE = 6
# A candidate's chance falls by the factor e over this share of the ranking, which keeps a batch varied.
_SOFTNESS = 0.05
# Where no map fits everyone, close calls alone bias it. So this share of the chance is spread evenly.
_EVEN_SHARE = 0.2


def choose_informative(
    rows: Integers, confidence: Floats, candidates: Integers, n: int, n_items: int, rng: np.random.Generator
) -> Integers:
    """`confidence` is NaN for a plain choice."""
    is_decided = confidence != 0.5
    # With less than this, a map is too poor to say what it lacks.
    if is_decided.sum() < n_items:
        return rng.choice(len(candidates), n, replace=False)
    # A column of ones says no more than the choices do.
    if np.isnan(confidence).any() or (confidence[is_decided] == 1).all():
        chances = weigh_by_rank(measure_dissent(rows[is_decided], candidates, n_items, rng))
        chances = (1 - _EVEN_SHARE) * chances + _EVEN_SHARE / len(chances)
        return draw(chances / (1 + _count_earlier_askings(rows, candidates, rng)) ** 2, n, rng)
    points = place_items(TSPTE(n_items=n_items, random_state=rng), rows, confidence, None, rng)
    return reduce_error(points, rows, confidence, candidates, n)


def measure_dissent(rows: Integers, candidates: Integers, n_items: int, rng: np.random.Generator) -> Floats:
    """Fit maps to the answers under random weights, and say how evenly they split on each candidate."""
    verdicts = []
    for _ in range(_COMMITTEE_SIZE):
        member = TSTE(n_items=n_items, random_state=rng)
        points = place_items(member, rows, None, rng.exponential(size=len(rows)), rng)
        verdicts.append(compute_log_odds(points, candidates, 1))
    return -np.abs(np.mean(verdicts, axis=0)) / (np.std(verdicts, axis=0) + 1e-12)


def weigh_by_rank(scores: Floats) -> Floats:
    chances = np.exp(-np.argsort(np.argsort(-scores)) / (_SOFTNESS * len(scores)))
    return chances / chances.sum()


def draw(chances: Floats, n: int, rng: np.random.Generator) -> Integers:
    return rng.choice(len(chances), n, replace=False, p=chances / chances.sum())


def _count_earlier_askings(rows: Integers, candidates: Integers, rng: np.random.Generator) -> Integers:
    """Count each candidate's query among the answers, and among its copies that come before it in a random order."""
    both = np.concatenate([rows, candidates])
    turns = np.concatenate([np.zeros(len(rows)), 1 + rng.random(len(candidates))])
    queries = np.column_stack([both[:, 0], np.sort(both[:, 1:])])
    order = np.lexsort((turns, *queries.T))
    is_first = np.diff(queries[order], axis=0, prepend=-1).any(axis=1)
    counts = np.empty(len(both), int)
    counts[order] = np.arange(len(both)) - np.flatnonzero(is_first)[is_first.cumsum() - 1]
    return counts[len(rows) :]


def place_items(
    model: TSPTE | TSTE, rows: Integers, confidence: Floats | None, weights: Floats | None, rng: np.random.Generator
) -> Floats:
    """A fit leaves unseen items at the centre, where they would look settled. They could be anywhere."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        points = model.fit(rows, confidence, weights).embedding_  # type: ignore[arg-type]
    return np.where(model.groups_[:, None] < 0, rng.normal(0, points.std(), points.shape), points)
