from dataclasses import replace

import numpy as np
import pytest

from embedding import TSPTE, TSTE, _distances, _error_reduction, _kernel, _mixture_fit, _mvte, _reliability_fit, designs
from embedding._geometry import compute_log_odds, compute_probability
from embedding._triplet_set import NO_CONFIDENCE, TripletSet

N_ITEMS = 12
# More than one block of the kernel, and no multiple of it.
N_ROWS = 601
rng = np.random.default_rng(0)
DATA = TripletSet.check(designs.balanced_random(N_ITEMS, N_ROWS, 0), N_ITEMS, rng.uniform(0, 3, N_ROWS))
CONFIDENCE = rng.uniform(0.5, 1, N_ROWS)


def draw(*shape):
    return np.random.default_rng(1).normal(0, 0.7, shape)


def assert_gradient_is_right(objective, point):
    steps = 1e-5 * np.eye(point.size).reshape(-1, *point.shape)
    numeric = [(objective(point + step)[0] - objective(point - step)[0]) / 2e-5 for step in steps]
    assert objective(point)[1].ravel() == pytest.approx(numeric, rel=1e-5, abs=1e-4)


@pytest.mark.parametrize("n_axes", [1, 2, 3, 4, 5, 9])
@pytest.mark.parametrize("exponent", [1.0, 2.5, _kernel.GAUSSIAN])
@pytest.mark.parametrize("confidence", [NO_CONFIDENCE, CONFIDENCE], ids=["choices", "confidence"])
def test_the_kernel_gives_the_papers_loss_and_its_gradient(n_axes, exponent, confidence):
    def objective(points):
        return _kernel.compute_loss(points, DATA.rows, confidence, DATA.weights, exponent)

    points = draw(N_ITEMS, n_axes)
    squares = ((points[DATA.rows[:, :1]] - points[DATA.rows[:, 1:]]) ** 2).sum(axis=2)
    similarity = (1 + squares) ** -exponent if exponent else np.exp(-squares)
    holds = similarity[:, 0] / similarity.sum(axis=1)
    losses = (confidence - holds) ** 2 if len(confidence) else -np.log(holds)
    assert objective(points)[0] == pytest.approx(DATA.weights @ losses, rel=1e-10)
    assert compute_probability(points, DATA.rows, exponent) == pytest.approx(holds)
    assert_gradient_is_right(objective, points)


@pytest.mark.parametrize("exponent", [1.0, 500.0, _kernel.GAUSSIAN])
def test_far_flung_points_overflow_nothing(exponent):
    loss, gradient = _kernel.compute_loss(1e6 * draw(N_ITEMS, 2), DATA.rows, NO_CONFIDENCE, DATA.weights, exponent)
    assert np.isfinite([loss, *gradient.ravel()]).all()


@pytest.mark.parametrize(("estimator", "confidence"), [(TSTE, NO_CONFIDENCE), (TSPTE, CONFIDENCE)])
def test_the_penalised_objectives(estimator, confidence):
    model = estimator(3, max_iter=1).fit(DATA.rows, CONFIDENCE)
    assert_gradient_is_right(model._pose(replace(DATA, confidence=confidence), 0.01), draw(N_ITEMS, 3))


@pytest.mark.parametrize("exponent", [2.0, _kernel.GAUSSIAN])
def test_a_round_of_mvte(exponent):
    maps = draw(3, N_ITEMS, 2)
    assert_gradient_is_right(_mvte.pose_round(DATA, maps, exponent), maps)


@pytest.mark.parametrize("share_given", [None, 0.5, 1])
@pytest.mark.parametrize("n_maps", [1, 3])
def test_the_mixture(share_given, n_maps):
    confidence = NO_CONFIDENCE if share_given is None else CONFIDENCE * (np.arange(N_ROWS) < share_given * N_ROWS)
    data = replace(DATA, confidence=confidence, annotators=np.arange(N_ROWS, dtype=np.int32) % 4)
    mixture = _mixture_fit.Mixture(draw(n_maps, N_ITEMS, 3), draw(4, n_maps), np.array([0.6, -2, -1.5, 0.7]))
    assert_gradient_is_right(_mixture_fit.pose_mixture(data, mixture), mixture.flatten())


def test_the_mixture_predicts_with_the_likelihood_that_it_fits():
    people = np.arange(N_ROWS, dtype=np.int32) % 4
    mixture = _mixture_fit.Mixture(draw(2, N_ITEMS, 2), draw(4, 2), np.array([0.6, -2, -1.5, 0.7]))
    link = (mixture.exponent, mixture.lapse, mixture.noise, mixture.salience)
    loss, *_ = _kernel.compute_mixture_loss(
        mixture.maps, DATA.rows, NO_CONFIDENCE, DATA.weights, people, mixture.leanings, link
    )
    assert loss == pytest.approx(-DATA.weights @ np.log(mixture.predict(DATA.rows, mixture.leanings[people])))


@pytest.mark.parametrize("share_given", [0, 0.5, 1])
@pytest.mark.parametrize("n_axes", [2, 5])
def test_the_reliability_model(share_given, n_axes):
    confidence = np.where(np.arange(N_ROWS) < share_given * N_ROWS, CONFIDENCE.round(1), np.nan)
    data = replace(DATA, confidence=confidence, annotators=np.arange(N_ROWS, dtype=np.int32) % 4)
    model = _reliability_fit.Reliability(draw(N_ITEMS, n_axes), draw(4, 2), np.array([1.2, -0.4, 0.3]))
    assert_gradient_is_right(_reliability_fit.pose_reliability(data, model), model.flatten())


def test_the_slopes_by_which_queries_are_chosen():
    def objective(points):
        gradient = np.zeros_like(points)
        np.add.at(gradient, DATA.rows, DATA.weights[:, None, None] * _error_reduction.differentiate(points, DATA.rows))
        return DATA.weights @ compute_log_odds(points, DATA.rows, 1), gradient

    assert_gradient_is_right(objective, draw(N_ITEMS, 2))


def test_the_refinement_of_distances():
    graph = _distances._connect_pairs(DATA, CONFIDENCE)
    assert_gradient_is_right(_distances.pose_refinement(graph, 0.3), draw(len(graph.pairs)))
