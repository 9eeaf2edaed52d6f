"""Simulations in which the truth is known. `benchmarks.verdicts` has larger ones."""

import numpy as np
import pytest

from benchmarks.coverage import Study, cover_positions, cover_shared
from embedding import designs
from tercet.answers import Answers
from tercet.statistics import regions
from tercet.statistics.accuracy import describe_accuracy, estimate_clustered_interval
from tercet.tasks import ODD_ONE_OUT, SLIDER


def simulate_hits(n_people, seed):
    """People and queries both differ in how often they are predicted, around 70%."""
    rng = np.random.default_rng(seed)
    rows, people = designs.balanced_random(30, 200, 0).repeat(5, axis=0), rng.integers(n_people, size=1_000)
    chances = 0.7 + rng.uniform(-0.2, 0.2, n_people)[people] + rng.uniform(-0.1, 0.1, 200).repeat(5)
    return Answers(SLIDER, np.arange(30), rows, np.ones(1_000), np.ones(1_000), people), 1.0 * (
        rng.random(1_000) < chances
    )


@pytest.mark.parametrize("n_people", [3, 5, 12, 60])
def test_the_interval_of_an_accuracy_covers_the_truth_19_times_in_20(n_people):
    low, high = np.transpose([estimate_clustered_interval(*simulate_hits(n_people, seed)) for seed in range(400)])
    assert 0.92 < ((low < 0.7) & (high > 0.7)).mean() < 0.985


@pytest.mark.parametrize(("n_people", "is_sample"), [(2, False), (3, True)])
def test_with_under_three_people_the_interval_is_for_them_only(n_people, is_sample):
    assert describe_accuracy(*simulate_hits(n_people, 0), had_ample=True).samples_annotators is is_sample


@pytest.mark.slow
def test_shared_queries_give_an_unbiased_accuracy_whose_interval_covers_the_truth():
    study = Study(n_people=15, spread=0.4, n_queries=400, per_query=2, task=ODD_ONE_OUT)
    coverage, bias = np.mean([cover_shared(study, seed) for seed in range(60)], axis=0)
    assert (coverage > 0.88, abs(bias) < 0.02) == (True, True)


def test_three_people_show_that_a_map_beats_chance_though_they_say_little_about_others():
    answers, _ = simulate_hits(3, 0)
    hits = 1.0 * (np.random.default_rng(0).random(1_000) < np.take([0.55, 0.7, 0.85], answers.annotators))
    score = describe_accuracy(answers, hits, had_ample=True)
    assert (score.verdict, score.interval[0] < 0.5) == ("above_chance", True)


@pytest.mark.parametrize("n_people", [3, 10])
@pytest.mark.slow
def test_regions_cover_the_truth_only_if_they_allow_for_people(n_people):
    study = Study(n_people=n_people, spread=0.6, n_queries=2_500, per_query=1)
    with_people, without = np.mean([cover_positions(study, seed) for seed in range(3)], axis=0)
    assert with_people > 0.88
    assert without < 0.85


@pytest.mark.parametrize(
    ("study", "is_firm"),
    [
        (Study(n_people=20, spread=0, n_queries=400, per_query=5), True),
        (Study(n_people=20, spread=0.5, n_queries=200, per_query=1), False),
    ],
)
def test_only_a_firm_map_is_resampled_from_itself(monkeypatch, study, is_firm):
    answers = study.simulate(seed=0)[0]
    points = study.method.fit_quietly(answers, {"random_state": 0}, None).embedding_
    usual = regions.estimate_regions(study.method, answers, points, {}, 0, lambda _: None)
    monkeypatch.setattr(regions, "MAX_FIRM_SHIFT", 0)
    from_random_starts = regions.estimate_regions(study.method, answers, points, {}, 0, lambda _: None)
    assert np.array_equal(usual.covariances, from_random_starts.covariances) != is_firm
    assert usual.relative_error == pytest.approx(from_random_starts.relative_error, rel=0.1)
