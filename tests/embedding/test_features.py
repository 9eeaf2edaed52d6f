import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import RidgeCV

from embedding import CKL, GNMDS, SOE, TSPTE, TSTE, designs, metrics, simulation
from embedding._features import _RIDGE_PENALTIES, MAX_COMPONENTS, FeaturePrior, FeatureSpace

rng = np.random.default_rng(0)
TRUTH = rng.normal(size=(80, 2))
FEATURES = TRUTH @ rng.normal(size=(2, 30)) + rng.normal(size=(80, 30))
TEST = simulation.answer_queries(TRUTH, designs.balanced_random(80, 4_000, 1))[0]


def answer(n_items, n_rows, seed=0):
    queries = designs.balanced_random(n_items, n_rows, seed)
    return simulation.answer_queries(TRUTH, queries, noise=0.2, slider=True, random_state=seed)


def test_the_prior_is_the_gaussian_process_of_the_standardised_features():
    standard = (FEATURES - FEATURES.mean(axis=0)) / FEATURES.std(axis=0)
    covariance = 0.8 * standard @ standard.T / 30 + 0.2 * np.eye(80)
    value, _ = FeaturePrior(FeatureSpace(FEATURES), 0.8, 3)(TRUTH)
    assert value == pytest.approx(3 * np.trace(TRUTH.T @ np.linalg.solve(covariance, TRUTH)), rel=1e-4)


@pytest.mark.parametrize("shape", [(400, 600), (600, 400)])
def test_a_large_table_keeps_its_leading_components(shape):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(shape[0], 400)) / np.arange(1, 401) ** 0.5 @ rng.normal(size=(400, shape[1]))
    standard = (features - features.mean(axis=0)) / features.std(axis=0) / shape[1] ** 0.5
    exact = np.linalg.svd(standard, compute_uv=False)[:MAX_COMPONENTS] ** 2
    found = FeatureSpace(features).variances
    assert found[:100] == pytest.approx(exact[:100], rel=1e-3)
    assert found.sum() == pytest.approx(exact.sum(), rel=1e-3)


@pytest.mark.parametrize("n_items", [12, 60])
@pytest.mark.parametrize("noise", [0, 1, 10])
def test_new_items_are_placed_as_by_scikit_learns_ridge_regression(n_items, noise):
    judged = FEATURES[:n_items]
    points = TRUTH[:n_items] + np.random.default_rng(0).normal(3, noise, (n_items, 2))
    standard = ((FEATURES - judged.mean(axis=0)) / judged.std(axis=0)).clip(-6, 6) / FEATURES.shape[1] ** 0.5
    expected = RidgeCV(_RIDGE_PENALTIES).fit(standard[:n_items], points).predict(standard[n_items:])
    assert FeatureSpace(judged).regress(points).predict(FEATURES[n_items:]) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("estimator", [TSTE, TSPTE, SOE, CKL, GNMDS])
def test_features_make_few_answers_go_further(estimator):
    plain, helped = (estimator(random_state=0).fit(*answer(80, 320), features=given) for given in (None, FEATURES))
    assert helped.score(TEST) > max(plain.score(TEST) + 0.05, 0.85)


@pytest.mark.parametrize("width", [3, 200])
def test_features_of_noise_cost_nothing(width):
    def gain(seed):
        noise = np.random.default_rng(seed).normal(size=(80, width))
        plain, helped = (TSTE(random_state=0).fit(*answer(80, 1_200, seed), features=given) for given in (None, noise))
        return helped.score(TEST) - plain.score(TEST)

    assert np.mean([gain(seed) for seed in range(3)]) > -0.005


def test_unjudged_items_are_placed_and_do_not_move_the_others(recwarn):
    small, large = (TSTE(random_state=0).fit(*answer(50, 600), features=FEATURES[:size]) for size in (50, 80))
    assert large.embedding_[:50] == pytest.approx(small.embedding_)
    assert large.embedding_[50:] == pytest.approx(small.transform(FEATURES[50:]))
    assert large.groups_.tolist() == [0] * 50 + [-1] * 30
    assert metrics.triplet_accuracy(large.embedding_, TEST[(TEST >= 50).all(axis=1)]) > 0.85
    assert not recwarn


def test_units_offsets_and_constant_columns_do_not_matter():
    changed = np.column_stack([FEATURES * np.geomspace(1e-9, 1e9, 30), np.full(80, 0.1)]) + np.eye(31)[29] * 1e12
    first, second = (
        TSTE(feature_share=0.9, random_state=0).fit(*answer(80, 600), features=x) for x in (FEATURES, changed)
    )
    assert metrics.neighbour_overlap(first.embedding_, second.embedding_, 5) > 0.97


def test_the_chosen_prior_repeats_the_fit_without_a_search():
    searched = TSTE(random_state=0).fit(*answer(80, 400), features=FEATURES)
    repeated = clone(searched).set_params(**searched.prior_).fit(*answer(80, 400), features=FEATURES)
    assert searched.prior_["feature_share"] > 0
    assert searched.feature_share is None
    assert repeated.score(TEST) == pytest.approx(searched.score(TEST), abs=0.005)


def test_progress_rises_to_one_and_a_stop_is_final():
    shares, calls = [], []
    TSTE(callback=shares.append, random_state=0).fit(*answer(80, 400), features=FEATURES)
    assert np.diff(shares).min() > -1e-12
    assert shares[-1] == pytest.approx(1)
    stopped = TSTE(callback=lambda share: calls.append(share) or True).fit(*answer(80, 400), features=FEATURES)
    assert (len(calls), stopped.converged_) == (1, False)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (FEATURES[:70], "item numbers must be from 0 to 69"),
        (FEATURES[:, 0], "features must have shape"),
        (np.where(np.arange(80)[:, None] == 7, np.nan, FEATURES), "row 7 of features"),
        (np.ones((80, 4)), "the same features"),
    ],
)
def test_bad_features_are_named(features, message):
    with pytest.raises(ValueError, match=message):
        TSTE().fit(*answer(80, 400), features=features)


def test_transform_needs_the_features_of_the_fit():
    with pytest.raises(ValueError, match="fitted with features"):
        TSTE().fit(*answer(20, 200)).transform(FEATURES)
    with pytest.raises(ValueError, match=r"shape \(n_items, 30\)"):
        TSTE(1, feature_share=0.5).fit(*answer(80, 400), features=FEATURES).transform(FEATURES[:, :5])
