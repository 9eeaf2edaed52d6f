"""Telling annotators who judge by another attribute from those who guess.

Both disagree with the crowd's map. But a map of their own answers, or of those of people like them, predicts only
the former. If no such map is found, the answers may simply be too few for one. So someone counts as guessing only if
as many of the crowd's answers do give a map.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tercet.answers import Answers
from tercet.judgements import Judgements
from tercet.methods import METHODS, Method
from tercet.methods.base import EstimatorParameters
from tercet.progress import Progress, divide_progress
from tercet.statistics.accuracy import estimate_interval
from tercet.statistics.costs import estimate_fit_cost

N_FOLDS = 5
MAX_MAPS = 3
QUICK_AXES = 8
MIN_ANSWERS = 10
# With fewer, nobody's answers give a map by themselves.
ANSWERS_PER_ITEM_FOR_A_MAP = 3
# Strict, since a guesser gets several tries, and cross-validated predictions are not quite independent.
MIN_Z_SCORE = 3
# Under this z-score a map shows no sign of predicting someone, and the gap is three times the spread of careful people.
NO_SIGN, CLEAR_GAP = 1.25, 3.5
N_CROWD_SAMPLES = 4
# People share the crowd's z-score if their numbers of answers are within this factor.
SIMILAR_NUMBER = 1.25
# In the time of plain fits.
COST_OF_RELIABILITY = 2


class Dissenters(NamedTuple):
    """Annotators' ids. The answers of those who are in neither set cannot tell."""

    consistent: set[int]
    guessing: set[int]


@dataclass(frozen=True)
class _Prediction:
    """How well a cross-validated map predicts one annotator."""

    n_trials: int
    # About standard normal for a guesser.
    z_score: float
    accuracy: float

    def shows_consistency(self, accuracy_of_crowd_map: float) -> bool:
        if self.n_trials < MIN_ANSWERS or self.z_score <= MIN_Z_SCORE:
            return False
        return estimate_interval(self.accuracy, self.n_trials)[0] > accuracy_of_crowd_map

    def shows_guessing(self, z_score_of_crowd: float) -> bool:
        """Another attribute may be harder to judge than the crowd's, so a somewhat lower z-score is not enough."""
        has_no_map = self.z_score < min(NO_SIGN, z_score_of_crowd - CLEAR_GAP)
        is_clearly_under_half = self.z_score + 2 < z_score_of_crowd / 2
        return has_no_map or is_clearly_under_half


def choose_weighing_method(answers: Answers) -> Method:
    """One whose map gives guessers little weight."""
    return METHODS["auto" if answers.task.n_values else "reliability"]


def make_quick_parameters(method: Method, answers: Answers, seed: int) -> EstimatorParameters:
    """For one of many fits that are only scored. A given size spares the recommended method its own validation."""
    size = {"n_components": min(QUICK_AXES, len(answers.items) - 1)} if answers.task.n_values else {}
    return method.quicken({"random_state": seed, **size})


def list_judging_costs(n_answers: np.ndarray, n_items: int) -> list[float]:
    """Of the groups' maps, and then of each person's, given these people's numbers of answers in rising order."""

    def estimate(n_fitted: int) -> float:
        if n_fitted < ANSWERS_PER_ITEM_FOR_A_MAP * n_items:
            return 1e-6
        return N_FOLDS * COST_OF_RELIABILITY * estimate_fit_cost(n_fitted, n_items)

    of_people = [estimate(n_own) for n_own in n_answers]
    if of_people:
        # The first who has enough answers also waits for the crowd's samples.
        of_people[int(np.argmax(n_answers >= ANSWERS_PER_ITEM_FOR_A_MAP * n_items))] *= 1 + N_CROWD_SAMPLES
    return [estimate(n_answers.sum()), *of_people]


def judge_dissenters(
    data: Answers, crowd_hits: np.ndarray, crowd: Answers, seed: int, progress: Progress
) -> Dissenters:
    """`data` has the answers of those who disagree with `crowd`, and `crowd_hits` says which its map predicted."""
    assert data.annotators is not None
    ids, people = np.unique(data.annotators, return_inverse=True)
    n_decided = np.bincount(people, data.is_decided)
    n_predicted = np.bincount(people, crowd_hits * data.is_decided)
    by_crowd = dict(zip(ids.tolist(), n_predicted / n_decided.clip(1), strict=True))
    consistent: set[int] = set()
    order = n_decided.argsort(kind="stable")
    of_groups, *of_people = divide_progress(
        progress, list_judging_costs(data.task.worth * n_decided[order], len(data.items))
    )
    # Each round's map follows the largest group of those who are left.
    for step in divide_progress(of_groups, range(MAX_MAPS, 0, -1)):
        left = data.select(~np.isin(data.annotators, list(consistent)))
        predictions = _test_map(left, seed, step)
        group = {annotator for annotator, one in predictions.items() if one.shows_consistency(by_crowd[annotator])}
        if not group:
            break
        consistent |= group

    guessing, standard = set(), _CrowdStandard(crowd, seed)
    for annotator, step in zip(ids[order].tolist(), of_people, strict=True):
        if annotator in consistent:
            continue
        own = data.select(data.annotators == annotator)
        testing, sampling = divide_progress(step, [1, N_CROWD_SAMPLES])
        alone = _test_map(own, seed, testing).get(annotator)
        if not alone:
            continue
        if alone.shows_consistency(by_crowd[annotator]):
            consistent.add(annotator)
        elif alone.shows_guessing(standard.measure_like(own, sampling)):
            guessing.add(annotator)
    return Dissenters(consistent, guessing)


class _CrowdStandard:
    """The z-score that a careful person's own map gets, from samples of the crowd's answers."""

    def __init__(self, crowd: Answers, seed: int) -> None:
        self._crowd, self._seed = crowd.select(crowd.is_decided), seed
        self._z_scores: dict[tuple[int, bool], float] = {}

    def measure_like(self, own: Answers, progress: Progress) -> float:
        decided = own.select(own.is_decided)
        # Someone who nearly always moves the slider equally far tells no more than their choices do.
        is_graded = np.unique(decided.confidence, return_counts=True)[1].max() < 0.75 * len(decided)
        n_queries = decided.count_queries()
        for (n_sampled, was_graded), z_score in self._z_scores.items():
            if was_graded == is_graded and n_sampled <= n_queries <= SIMILAR_NUMBER * n_sampled:
                return z_score
        self._z_scores[n_queries, is_graded] = self._sample(n_queries, is_graded, progress)
        return self._z_scores[n_queries, is_graded]

    def _sample(self, n_answers: int, is_graded: bool, progress: Progress) -> float:
        rng, z_scores = np.random.default_rng(self._seed), []
        for step in divide_progress(progress, [1] * N_CROWD_SAMPLES):
            sample = self._crowd.select(rng.permutation(len(self._crowd))[:n_answers])
            confidence = sample.confidence if is_graded else np.full(len(sample), np.nan)
            as_one = replace(sample, confidence=confidence, annotators=np.zeros(len(sample), int))
            prediction = _test_map(as_one, self._seed, step).get(0)
            z_scores.append(prediction.z_score if prediction else 0)
        return float(np.mean(z_scores))


def _test_map(data: Answers, seed: int, progress: Progress) -> dict[int, _Prediction]:
    """Cross-validate one map of these answers, if they are enough for one. The keys are the annotators."""
    assert data.annotators is not None
    if data.worth < max(MIN_ANSWERS, ANSWERS_PER_ITEM_FOR_A_MAP * len(data.items)):
        return {}
    sets, method = data.number_sets(), choose_weighing_method(data)
    support, hits = np.zeros(len(data)), np.full(len(data), data.task.chance)
    folds = (np.random.default_rng(seed).permutation(sets.max() + 1) % N_FOLDS)[sets]
    for fold, step in enumerate(divide_progress(progress, [1] * (folds.max() + 1))):
        train = data.select(folds != fold)
        if train.is_decided.any():
            is_test = folds == fold
            model = method.fit_quietly(train, make_quick_parameters(method, data, seed), step)
            if data.task.picks_one:
                of_each = data.pick_task.measure_support(data.rows[is_test], model.predict_proba)
                support[is_test] = of_each[0] - of_each.mean(axis=0)
            hits[is_test] = method.mark_hits(model, data.select(is_test))
    if not data.task.picks_one:
        support = hits - data.task.chance
    # A few screens cannot show their own spread. A guess's score has a variance of about a quarter over its pairs.
    variances = None if data.task.splits_by_items else 0.25 / np.bincount(Judgements.of(data).answers)
    predictions = {}
    for annotator in np.unique(data.annotators[data.is_decided]).tolist():
        own = (data.annotators == annotator) & data.is_decided
        # Answers by one person on the same three items count as one trial.
        trials = np.unique(sets[own], return_inverse=True)[1]
        # Each counts by how sure the person and the map are. For a guesser, its expected value is 0.
        scores = np.bincount(trials, support[own] * (np.nan_to_num(data.confidence[own], nan=1) - 0.5))
        spread = np.linalg.norm(scores) if variances is None else np.sqrt(variances[own].sum()) / 2
        z_score, accuracy = scores.sum() / spread if scores.any() else 0, np.clip(hits[own].mean(), 0, 1)
        predictions[annotator] = _Prediction(round(data.task.worth * len(scores)), float(z_score), float(accuracy))
    return predictions
