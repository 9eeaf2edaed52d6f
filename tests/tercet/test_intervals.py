"""Simulations in which the truth is known. `benchmarks.verdicts` has larger ones."""

import numpy as np
import pytest
from scipy.special import chdtri

from benchmarks.coverage import Study, cover_other_half, cover_positions, cover_shared
from benchmarks.crowds import ask, draw_people
from embedding import designs
from tercet.analyses import FITS
from tercet.analyses.fits import FitParameters
from tercet.answers import Answers
from tercet.statistics.accuracy import describe_accuracy, estimate_clustered_interval
from tercet.statistics.groups import measure_shifts
from tercet.tasks import ODD_ONE_OUT, SLIDER
from tests.requirements import require_data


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
    assert without < with_people - 0.08


@pytest.mark.slow
def test_the_regions_of_a_map_with_too_few_dimensions_hold_other_peoples_places():
    """These real answers need about six, so half of the people may fold their 2-D map another way."""
    assert np.mean([cover_other_half(require_data("shapecolor.csv"), seed)[0] for seed in range(4)]) > 0.88


@pytest.mark.parametrize(("method", "n_axes"), [("tste", 1), ("soe", 2), ("reliability", 3)])
def test_a_named_map_stays_as_it_is_and_its_regions_hold_the_true_places(method, n_axes):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(30, n_axes))
    answers = ask(draw_people(truth, 20, 0.2, rng), 1_200, 1, rng, is_plain=True)
    plain, result = (
        FITS[method].run(answers, FitParameters(dimensions=n_axes, regions=regions), 0, lambda _: None)
        for regions in (False, True)
    )
    assert np.array_equal(plain.points, result.points)
    shifts = measure_shifts(truth - truth.mean(axis=0), result.points)
    squares = np.einsum("ia,iab,ib->i", shifts, np.linalg.inv(result.covariances.values), shifts)
    assert np.mean(squares < chdtri(n_axes, 0.05)) > 0.85
    # Regions of half the size would be too small.
    assert np.mean(4 * squares < chdtri(n_axes, 0.05)) < 0.85
