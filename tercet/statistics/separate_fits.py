"""A map or a difference scale for each part of the answers, such as each person's. Conditions are kept apart."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

import embedding
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.methods import Method
from tercet.methods.base import EstimatorParameters
from tercet.progress import Progress, divide_progress
from tercet.statistics.held_out import score_held_out
from tercet.tasks import Task

# Beyond so many, each map is fitted more roughly, and not tested.
FEW_FITS = 12
MAX_COORDINATES = 30_000_000
MAX_LEVELS = 200
MIN_PLACED = 3
# A third of random queries are triads in any order of the items, so numbered files alone do not make a scale.
MIN_SHARE_OF_TRIADS = 0.9


class Status(IntEnum):
    ABSENT = 0
    FITTED = 1
    TOO_FEW = 2
    GUESSING = 3


# Of one part in one condition. A number that does not apply is NaN.
NUMBERS = ("accuracy", "correlation", "sigma", "sigma_low", "sigma_high", "lapse")
RECORD = np.dtype(
    [("status", "i1"), ("n_answers", "i8"), ("n_unused", "i8"), ("is_separated", "?"), ("samples_annotators", "?")]
    + [(name, "f8") for name in NUMBERS]
)
# A part's number and its condition's.
Cell = tuple[int, int]


class Estimates(NamedTuple):
    # Of shape (n_parts, n_conditions).
    records: np.ndarray
    # Of shape (n_parts, n_conditions, n_items, n_axes), with NaN for what has no position.
    maps: np.ndarray
    # For scales: half of each position's 95% interval, in the shape of `maps`.
    margins: np.ndarray | None = None
    # For maps: that of all the answers in each condition, to which the others are aligned.
    common: np.ndarray | None = None


def split_answers(answers: Answers, parts: np.ndarray) -> Iterator[tuple[Cell, Answers]]:
    """`parts` numbers the answers from 0. Those at -1 are in none."""
    n_conditions = count_conditions(answers)
    keys = parts.astype(np.int64) * n_conditions + (0 if answers.conditions is None else answers.conditions)
    order = keys.argsort(kind="stable")
    found, starts = np.unique(keys[order], return_index=True)
    for key, rows in zip(found.tolist(), np.split(order, starts[1:]), strict=True):
        if key >= 0:
            yield divmod(key, n_conditions), answers.select(rows)


def count_conditions(answers: Answers) -> int:
    return max(1, len(answers.condition_names))


def _make_records(answers: Answers, parts: np.ndarray) -> np.ndarray:
    records = np.zeros((parts.max() + 1, count_conditions(answers)), RECORD)
    for name in NUMBERS:
        records[name] = np.nan
    return records


def _make_maps(records: np.ndarray, n_items: int, n_axes: int) -> np.ndarray:
    if records.size * n_items * n_axes > MAX_COORDINATES:
        raise Refusal(f"{records.size:,} separate results on {n_items:,} items are too many to keep.")
    return np.full((*records.shape, n_items, n_axes), np.nan)


def fit_maps(
    answers: Answers, parts: np.ndarray, method: Method, parameters: EstimatorParameters, seed: int, progress: Progress
) -> Estimates:
    """Each is fitted to its own answers alone, and then turned and resized to match the map of everyone."""
    records, n_items = _make_records(answers, parts), len(answers.items)
    enough = {}
    for cell, own in split_answers(answers, parts):
        usable = method.select_usable(own)
        records[cell]["n_answers"], records[cell]["status"] = usable.total_judgements, Status.TOO_FEW
        n_different = usable.select(usable.is_decided).weigh_queries() if usable.worth else 0
        if n_different >= n_items and len(usable.items) > (parameters["n_components"] or 2):
            enough[cell] = own
    if not enough:
        return Estimates(records, _make_maps(records, n_items, 0))

    framing, fitting = divide_progress(progress, [2 * records.shape[1], len(enough)])
    common = _fit_common(answers.select(parts >= 0), method, parameters, framing)
    maps = _make_maps(records, n_items, common.shape[2])
    parameters, is_few = parameters | {"n_components": common.shape[2]}, len(enough) <= FEW_FITS
    for (cell, own), step in zip(enough.items(), divide_progress(fitting, [1] * len(enough)), strict=True):
        mapping, testing = divide_progress(step, [1, is_few / 2])
        points = _fit_map(own, method, parameters if is_few else method.quicken(parameters), mapping)
        maps[cell] = _align(points, common[cell[1]])
        if np.isnan(maps[cell]).all():
            continue
        records[cell]["status"], records[cell]["correlation"] = Status.FITTED, _correlate(maps[cell], common[cell[1]])
        if is_few and (
            score := score_held_out(method, own.standardise(), method.quicken(parameters), seed, testing).score
        ):
            records[cell]["accuracy"] = score.accuracy
    return Estimates(records, maps, common=common)


def _fit_common(answers: Answers, method: Method, parameters: EstimatorParameters, progress: Progress) -> np.ndarray:
    """At a radius of 1. The map of all conditions only sets the dimensions, and the side from which they are seen."""
    n_conditions = count_conditions(answers)
    first, *steps = divide_progress(progress, [1] * (1 + n_conditions * (n_conditions > 1)))
    whole = _fit_map(answers, method, parameters, first)
    whole -= np.nanmean(whole, axis=0)
    whole /= np.sqrt(np.nanmean((whole**2).sum(axis=1))) or 1
    if n_conditions == 1:
        return whole[None]
    parameters = parameters | {"n_components": whole.shape[1]}
    return np.array(
        [
            _align(_fit_map(answers.select(answers.columns["conditions"] == number), method, parameters, step), whole)
            for number, step in enumerate(steps)
        ]
    )


def _fit_map(own: Answers, method: Method, parameters: EstimatorParameters, progress: Progress) -> np.ndarray:
    """It has a row for each of `own.items`. Only those that queries connect to the rest have a position."""
    usable = method.select_usable(own).standardise()
    if len(usable.items) < max(MIN_PLACED, parameters["n_components"] or 0):
        return np.full((len(own.items), parameters["n_components"] or 1), np.nan)
    model = method.fit_quietly(usable, parameters, progress)
    points = np.full((len(own.items), model.embedding_.shape[1]), np.nan)
    points[np.isin(own.items, usable.items)] = np.where(model.groups_[:, None] == 0, model.embedding_, np.nan)
    return points


def _align(points: np.ndarray, goal: np.ndarray) -> np.ndarray:
    """At equal sizes, since the best-fitting scale would shrink an unrelated map to a dot."""
    aligned, is_shared = np.full_like(goal, np.nan), ~np.isnan(points[:, 0] + goal[:, 0])
    if is_shared.sum() >= MIN_PLACED:
        own, other = points[is_shared], goal[is_shared]
        size = np.sqrt(other.var(axis=0).sum() / (own.var(axis=0).sum() or 1))
        aligned[is_shared] = embedding.metrics.align(size * own, other)
    return aligned


def _correlate(points: np.ndarray, common: np.ndarray) -> float:
    """Of the distances in two maps."""
    from scipy.spatial.distance import pdist

    is_placed = ~np.isnan(points[:, 0])
    first, second = pdist(points[is_placed]), pdist(common[is_placed])
    return float(np.corrcoef(first, second)[0, 1]) if first.std() and second.std() else np.nan


def shows_triads(task: Task) -> bool:
    return task.picks_one and task.has_target and len(task.options) == 2


def find_triads(answers: Answers, levels: np.ndarray) -> np.ndarray:
    """Which answers have a target whose physical value lies between those of the options."""
    from embedding._mlds import find_triads

    return find_triads(levels[answers.rows])


def are_triads(answers: Answers, levels: np.ndarray) -> bool:
    """Whether the queries were made for difference scaling. They say little about the order, which a map must find."""
    if not shows_triads(answers.task) or len(levels) > MAX_LEVELS:
        return False
    return bool(find_triads(answers, levels).sum() >= MIN_SHARE_OF_TRIADS * len(answers))


def fit_scales(
    answers: Answers, parts: np.ndarray, levels: np.ndarray, lapse: float | None, progress: Progress
) -> Estimates:
    """`levels` has each item's physical value. All scales have the same two anchors."""
    if not shows_triads(answers.task):
        raise Refusal(f"Difference scaling needs a target and two options, and these are {answers.task.noun}s.")
    scaled = np.unique(answers.rows[find_triads(answers, levels)])
    if not len(scaled):
        raise Refusal("Difference scaling needs triads, and no query has a target that lies between its two options.")
    if len(scaled) > MAX_LEVELS:
        raise Refusal(f"Difference scaling takes at most {MAX_LEVELS} items. Fit a map with one dimension instead.")
    scaled = scaled[levels[scaled].argsort()]
    ranks = np.searchsorted(levels[scaled], levels)

    records = _make_records(answers, parts)
    maps, margins = _make_maps(records, len(levels), 1), _make_maps(records, len(levels), 1)
    for cell, own in split_answers(answers, parts):
        progress(cell[0] / len(records))
        triads, record = own.select(find_triads(own, levels) & own.is_decided), records[cell]
        record["n_answers"], record["n_unused"] = (
            triads.total_judgements,
            own.total_judgements - triads.total_judgements,
        )
        model = embedding.MLDS(lapse=lapse, n_items=len(scaled))
        try:
            model.fit(ranks[triads.rows], sample_weight=triads.weights, annotators=triads.annotators)
        except ValueError:
            record["status"] = Status.TOO_FEW
            continue
        record["status"] = Status.FITTED if model.is_clear_ else Status.GUESSING
        if model.is_clear_:
            maps[cell][scaled, 0] = model.scale_
            margins[cell][scaled, 0] = model.scale_interval_[:, 1] - model.scale_
            record["sigma"], (record["sigma_low"], record["sigma_high"]) = model.sigma_, model.sigma_interval_
            record["lapse"], record["is_separated"] = model.lapse_, model.is_separated_
            record["samples_annotators"] = model.samples_annotators_
    return Estimates(records, maps, margins)
