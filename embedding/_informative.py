"""The rules behind `designs.most_informative`, which are those that won when real answers were replayed.

Slider answers go by expected error reduction. On plain choices that rule loses to random queries, and a committee wins.
"""

import warnings

import numpy as np

from embedding._error_reduction import reduce_error
from embedding._geometry import compute_log_odds
from embedding._single_map import TSPTE, TSTE
from embedding._types import Floats, Integers

_COMMITTEE_SIZE = 6
# A candidate's chance falls by the factor e over this share of the ranking, which keeps a batch varied.
_SOFTNESS = 0.05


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
        return draw_by_rank(measure_dissent(rows[is_decided], candidates, n_items, rng), n, rng)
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


def draw_by_rank(scores: Floats, n: int, rng: np.random.Generator) -> Integers:
    handicaps = np.arange(len(scores)) / (_SOFTNESS * len(scores)) - rng.gumbel(size=len(scores))
    return np.argsort(-scores)[np.argsort(handicaps)[:n]]


def place_items(
    model: TSPTE | TSTE, rows: Integers, confidence: Floats | None, weights: Floats | None, rng: np.random.Generator
) -> Floats:
    """A fit leaves unseen items at the centre, where they would look settled. They could be anywhere."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        points = model.fit(rows, confidence, weights).embedding_  # type: ignore[arg-type]
    return np.where(model.groups_[:, None] < 0, rng.normal(0, points.std(), points.shape), points)
