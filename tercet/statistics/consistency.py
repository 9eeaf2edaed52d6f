"""Telling annotators who judge by another attribute from those who guess.

Both disagree with the crowd's map. But a map of their own answers, or of those of people like them, predicts only
the former.
"""

from collections.abc import Iterator

import numpy as np

import embedding
from tercet.answers import Answers
from tercet.methods import METHODS
from tercet.progress import Report, take_part
from tercet.statistics.accuracy import estimate_interval

N_FOLDS = 5
MAX_MAPS = 3
MIN_ANSWERS = 10
# With fewer, nobody's answers give a map by themselves.
ANSWERS_PER_ITEM_FOR_A_MAP = 3
# Strict, since a guesser gets several tries, and cross-validated predictions are not quite independent.
MIN_Z_SCORE = 3


def find_consistent(data: Answers, crowd_hits: np.ndarray, seed: int, report: Report) -> set[int]:
    """Return the annotators in `data` whom another map predicts better than chance and than the crowd's map do.

    `data` has the answers of those who disagree with the crowd, and `crowd_hits` says which its map predicted.
    """
    assert data.annotators is not None
    found: set[int] = set()
    # Each round's map follows the largest group of those who are left.
    for number in range(MAX_MAPS):
        left = ~np.isin(data.annotators, list(found))
        part = take_part(report, number / (MAX_MAPS + 1), (number + 1) / (MAX_MAPS + 1))
        if not (group := set(_test_map(data.select(left), crowd_hits[left], seed, part))):
            break
        found |= group
    ids, counts = np.unique(data.annotators, return_counts=True)
    for annotator in set(ids[counts >= ANSWERS_PER_ITEM_FOR_A_MAP * len(data.items)].tolist()) - found:
        own = data.annotators == annotator
        found |= set(_test_map(data.select(own), crowd_hits[own], seed, lambda _: report(1)))
    return found


def _test_map(data: Answers, crowd_hits: np.ndarray, seed: int, report: Report) -> Iterator[int]:
    """Cross-validate one map of these answers, and yield the annotators whom it predicts."""
    assert data.annotators is not None
    if data.is_decided.sum() < max(MIN_ANSWERS, ANSWERS_PER_ITEM_FOR_A_MAP * len(data.items)):
        return
    sets = embedding.metrics.group_by_query(data.rows)
    support, hits = np.zeros(len(data)), np.full(len(data), data.task.chance)
    folds = (np.random.default_rng(seed).permutation(sets.max() + 1) % N_FOLDS)[sets]
    for fold in np.unique(folds):
        if (train := data.select(folds != fold)).is_decided.any():
            # This map gives the guessers among them little weight.
            part = take_part(report, fold / N_FOLDS, (fold + 1) / N_FOLDS)
            model = METHODS["reliability"].fit_quietly(train, {"random_state": seed}, part)
            of_each = data.task.measure_support(data.rows[folds == fold], model.predict_proba)
            support[folds == fold] = of_each[0] - of_each.mean(axis=0)
            hits[folds == fold] = data.task.mark_hits(data.rows[folds == fold], model.predict_proba)
    for annotator in np.unique(data.annotators):
        own = (data.annotators == annotator) & data.is_decided
        # Answers by one person on the same three items count as one trial.
        trials = np.unique(sets[own], return_inverse=True)[1]
        # Each counts by how sure the person and the map are. For a guesser, its expected value is 0.
        scores = np.bincount(trials, support[own] * (np.nan_to_num(data.confidence[own], nan=1) - 0.5))
        beats_chance = len(scores) >= MIN_ANSWERS and scores.sum() > MIN_Z_SCORE * np.linalg.norm(scores)
        if beats_chance and estimate_interval(hits[own].mean(), len(scores))[0] > crowd_hits[own].mean():
            yield int(annotator)
