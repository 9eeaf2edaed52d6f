import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import norm

from benchmarks.difference_scales import LEVELS, answer_triads
from embedding import MLDS
from embedding._probit import Probit


def observe(exponent=0.5, sigma=0.1, n_passes=5, seed=0, **faults):
    return answer_triads(LEVELS**exponent, sigma, n_passes, np.random.default_rng(seed), **faults)


@pytest.mark.parametrize("lapse", [0, 0.1])
@pytest.mark.parametrize("is_penalised", [False, True])
def test_the_gradient_matches_finite_differences(lapse, is_penalised):
    rng = np.random.default_rng(0)
    model = Probit(rng.normal(size=(30, 4)), rng.integers(1, 5, 30), rng.integers(0, 5, 30), lapse, is_penalised)
    point = rng.normal(size=4)
    slopes = [(model.evaluate(point + h).value - model.evaluate(point - h).value) / 2e-6 for h in 1e-6 * np.eye(4)]
    np.testing.assert_allclose(model.evaluate(point).gradient, slopes, rtol=1e-5)


@pytest.mark.parametrize("exponent", [0.5, 1, 2])
def test_it_agrees_with_a_direct_fit_of_the_published_likelihood(exponent):
    rows = observe(exponent)

    def cost(free):
        target, closer, farther = np.array([0, *free[:-1], 1])[rows].T
        return -norm.logcdf((abs(farther - target) - abs(closer - target)) / np.exp(free[-1])).sum()

    direct, fit = minimize(cost, [*LEVELS[1:-1], -1]).x, MLDS().fit(rows)
    np.testing.assert_allclose(fit.scale_, [0, *direct[:-1], 1], atol=1e-4)
    assert fit.sigma_ == pytest.approx(np.exp(direct[-1]), abs=1e-4)
    np.testing.assert_allclose(fit.scale_, LEVELS**exponent, atol=0.06)
    assert np.log(fit.predict_proba(rows)).sum() == pytest.approx(-cost(direct), abs=1e-3)


def test_the_intervals_hold_the_true_scale_about_95_times_in_100():
    bounds = np.array([MLDS(lapse=0).fit(observe(seed=seed)).scale_interval_[1:-1] for seed in range(1000, 1100)])
    truth = LEVELS[1:-1] ** 0.5
    assert 0.9 < np.mean((bounds[..., 0] < truth) & (truth < bounds[..., 1])) < 0.99


def test_an_observer_without_noise_gets_a_finite_scale():
    fit = MLDS().fit(observe(sigma=0))
    assert (fit.is_separated_, fit.is_clear_, fit.sigma_interval_[0]) == (True, True, 0)
    np.testing.assert_allclose(fit.scale_, LEVELS**0.5, atol=0.03)


def test_lapses_are_not_taken_for_noise():
    rows = observe(n_passes=10, lapse=0.1)
    fit = MLDS().fit(rows)
    assert (fit.lapse_, fit.sigma_) == (pytest.approx(0.1, abs=0.04), pytest.approx(0.1, abs=0.025))
    assert MLDS(lapse=0).fit(rows).sigma_ > 0.14


def test_reversed_answers_give_no_clear_scale():
    assert not MLDS().fit(observe()[:, [0, 2, 1]]).is_clear_


def test_other_triplets_and_ties_are_left_out():
    rows = observe()
    more = np.concatenate([rows, [[0, 9, 1]] * 50, [[1, 9, 0]] * 50])
    confidence = np.repeat([np.nan, 1, 0.5], [len(rows), 50, 50])
    np.testing.assert_allclose(MLDS().fit(more, confidence).scale_, MLDS().fit(rows).scale_)


def test_people_who_differ_widen_the_interval_of_their_pooled_scale():
    rows = np.concatenate([observe(exponent) for exponent in (0.5, 0.7, 1)])
    alone, pooled = (MLDS().fit(rows, annotators=who) for who in (None, np.arange(3).repeat(600)))
    assert np.ptp(pooled.scale_interval_[3]) > 3 * np.ptp(alone.scale_interval_[3])


def test_too_few_triads_are_refused():
    with pytest.raises(ValueError, match="too few different triads"):
        MLDS().fit([[1, 0, 2], [2, 1, 3]])
