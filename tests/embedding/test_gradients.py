from dataclasses import replace

import numpy as np
import pytest

from embedding import (
    _distances,
    _euclidean,
    _mixture_fit,
    _mvte,
    _objective,
    _reliability_fit,
    designs,
)
from embedding._euclidean import Euclidean
from embedding._features import FeaturePrior, FeatureSpace
from embedding._gnmds import HingeLoss
from embedding._kernel import GAUSSIAN
from embedding._losses import ChoiceLoss, ConfidenceLoss
from embedding._objective import Ridge, build_objective
from embedding._personal import WeightPrior
from embedding._soe import SquaredHingeLoss
from embedding._sparse_kernel import add_gradient, measure_losses
from embedding._triplet_set import TripletSet
from embedding._weighted import WeightedEuclidean

N_ITEMS = 15
# More than one block, each of more than one of the kernel's chunks, and no multiple of either.
N_ROWS, BLOCK_ROWS = 1_201, 700
rng = np.random.default_rng(0)
DATA = TripletSet.check(designs.balanced_random(N_ITEMS, N_ROWS, 0), N_ITEMS, rng.uniform(0, 3, N_ROWS))
CONFIDENCE = rng.uniform(0.5, 1, N_ROWS)
PEOPLE = np.arange(N_ROWS, dtype=np.int32) % 4


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(_objective, "BLOCK_ROWS", BLOCK_ROWS)


def draw(*shape):
    return np.random.default_rng(1).normal(0, 0.7, shape)


def assert_gradient_is_right(objective, point):
    steps = 1e-5 * np.eye(point.size).reshape(-1, *point.shape)
    numeric = [(objective(point + step)[0] - objective(point - step)[0]) / 2e-5 for step in steps]
    assert objective(point)[1].ravel() == pytest.approx(numeric, rel=1e-5, abs=1e-4)


def student(exponent):
    return lambda near, far: (1 + near) ** -exponent / ((1 + near) ** -exponent + (1 + far) ** -exponent)


def round_hinge(violations):
    return np.where(np.abs(violations) < 0.25, (violations + 0.25) ** 2, np.maximum(violations, 0))


# Each loss, with its formula in the squared distances.
LOSSES = {
    "t-STE": (ChoiceLoss(1.0), lambda *squares: -DATA.weights @ np.log(student(1)(*squares))),
    "t-STE, lighter tail": (ChoiceLoss(2.5), lambda *squares: -DATA.weights @ np.log(student(2.5)(*squares))),
    "STE": (ChoiceLoss(GAUSSIAN), lambda near, far: DATA.weights @ np.logaddexp(0, near - far)),
    "t-SPTE": (
        ConfidenceLoss(1.5, n_effective=300, floor=2),
        lambda *squares: 150 * np.log1p(DATA.weights @ (CONFIDENCE - student(1.5)(*squares)) ** 2 / 2),
    ),
    "SOE": (SquaredHingeLoss(), lambda near, far: DATA.weights @ np.maximum(near**0.5 + 1 - far**0.5, 0) ** 2),
    "GNMDS": (HingeLoss(), lambda near, far: DATA.weights @ round_hinge(near + 1 - far)),
}
for_losses = pytest.mark.parametrize(("loss", "formula"), LOSSES.values(), ids=LOSSES)


@pytest.fixture(params=["by pairs", "by rows"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(_euclidean, "MAX_CELLS_PER_ROW", np.inf if request.param == "by pairs" else 0)


@for_losses
@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("n_axes", [1, 2, 5, 8, 9])
def test_each_loss_is_its_formula_and_has_the_right_gradient(loss, formula, n_axes):
    objective = build_objective(replace(DATA, confidence=CONFIDENCE), loss, Euclidean(), Ridge(0.3))
    points = draw(N_ITEMS, n_axes)
    squares = ((points[DATA.rows[:, :1]] - points[DATA.rows[:, 1:]]) ** 2).sum(axis=2).T
    assert objective(points)[0] == pytest.approx(formula(*squares) + 0.3 * (points**2).sum(), rel=1e-9)
    assert_gradient_is_right(objective, points)


class CityBlock:
    """A geometry that the library does not have."""

    def prepare(self, maps):
        return maps

    def measure(self, maps, block, near, far):
        near[:], far[:] = (
            np.abs(maps[:, block.rows[:, 0]] - maps[:, option]).sum(axis=2) for option in block.rows.T[1:]
        )

    def add_gradient(self, maps, block, by_near, by_far, total):
        for option, slopes in zip(block.rows.T[1:], [by_near, by_far], strict=True):
            terms = slopes[..., None] * np.sign(maps[:, block.rows[:, 0]] - maps[:, option])
            np.add.at(total, (slice(None), block.rows[:, 0]), terms)
            np.add.at(total, (slice(None), option), -terms)


@for_losses
def test_each_loss_combines_with_another_geometry_and_prior(loss, formula):
    def prior(points):
        return np.cosh(points).sum(), np.sinh(points)

    objective = build_objective(replace(DATA, confidence=CONFIDENCE), loss, CityBlock(), prior)
    points = draw(N_ITEMS, 2)
    distances = np.abs(points[DATA.rows[:, :1]] - points[DATA.rows[:, 1:]]).sum(axis=2).T
    assert objective(points)[0] == pytest.approx(formula(*distances) + np.cosh(points).sum())
    assert_gradient_is_right(objective, points)


@pytest.mark.parametrize("loss", [*(loss for loss, _ in LOSSES.values()), ChoiceLoss(500.0)])
@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("size", [0, 1e6])
def test_distant_or_coinciding_points_overflow_nothing(loss, size):
    objective = build_objective(replace(DATA, confidence=CONFIDENCE), loss, Euclidean(), Ridge(0))
    value, gradient = objective(size * draw(N_ITEMS, 2))
    assert np.isfinite([value, *gradient.ravel()]).all()


@pytest.mark.parametrize("exponent", [2.0, GAUSSIAN])
def test_a_round_of_mvte(exponent):
    maps = draw(3, N_ITEMS, 2)
    assert_gradient_is_right(_mvte.build_round_objective(DATA, maps, exponent), maps)


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("share_given", [None, 0.5, 1])
@pytest.mark.parametrize("n_maps", [1, 3])
@pytest.mark.parametrize("has_salience", [True, False])
def test_the_mixture(share_given, n_maps, has_salience):
    confidence = DATA.confidence if share_given is None else CONFIDENCE * (np.arange(N_ROWS) < share_given * N_ROWS)
    data = replace(DATA, confidence=confidence, annotators=PEOPLE)
    mixture = _mixture_fit.Mixture(draw(n_maps, N_ITEMS, 3), draw(4, n_maps + 3), np.array([0.6, -2, -1.5, 0.7]))
    objective = _mixture_fit.build_mixture_objective(data, mixture, Euclidean(), Ridge(0.1), has_salience=has_salience)
    assert_gradient_is_right(objective, mixture.flatten())


def test_the_mixture_predicts_with_the_likelihood_that_it_fits():
    mixture = _mixture_fit.Mixture(draw(2, N_ITEMS, 2), draw(4, 2 + 3), np.array([0.6, -2, -1.5, 0.7]))
    data, flat = replace(DATA, annotators=PEOPLE), mixture.flatten()
    posterior, prior = (
        _mixture_fit.build_mixture_objective(rows, mixture, Euclidean(), Ridge(0.1), has_salience=True)(flat)[0]
        for rows in (data, replace(data, weights=np.zeros(N_ROWS)))
    )
    assert posterior - prior == pytest.approx(-DATA.weights @ np.log(mixture.predict(data)))


@pytest.mark.parametrize("share_given", [0, 0.5, 1])
@pytest.mark.parametrize("n_axes", [2, 5])
def test_the_reliability_model(share_given, n_axes):
    confidence = np.where(np.arange(N_ROWS) < share_given * N_ROWS, CONFIDENCE.round(1), np.nan)
    data = replace(DATA, confidence=confidence, annotators=PEOPLE)
    model = _reliability_fit.Reliability(draw(N_ITEMS, n_axes), draw(4, 2), np.array([1.2, -0.4, 0.3]))
    objective = _reliability_fit.build_reliability_objective(data, model, Euclidean(), Ridge(0.2))
    assert_gradient_is_right(objective, model.flatten())


def test_the_refinement_of_distances():
    graph = _distances._connect_pairs(DATA, CONFIDENCE)
    assert_gradient_is_right(_distances.build_refinement_objective(graph, 0.3), draw(len(graph.pairs)))


def test_the_feature_prior():
    assert_gradient_is_right(FeaturePrior(FeatureSpace(rng.normal(size=(N_ITEMS, 6))), 0.9, 2), draw(N_ITEMS, 3))


def test_a_sum_in_parts(monkeypatch):
    whole = build_objective(DATA, ChoiceLoss(1.0), Euclidean(), Ridge(0.2))
    monkeypatch.setattr(_objective, "MIN_PART_ROWS", 200)
    in_parts = build_objective(DATA, ChoiceLoss(1.0), Euclidean(), Ridge(0.2))
    assert in_parts(draw(N_ITEMS, 2))[0] == pytest.approx(whole(draw(N_ITEMS, 2))[0])
    assert_gradient_is_right(in_parts, draw(N_ITEMS, 2))


@pytest.mark.parametrize("is_three_way", [False, True])
def test_the_sparse_embedding(is_three_way):
    def objective(points):
        add_gradient(points, DATA.rows, DATA.weights, is_three_way, gradient := np.zeros_like(points))
        return DATA.weights @ measure_losses(points, DATA.rows, is_three_way), gradient

    points = np.abs(draw(N_ITEMS, 32)) / 2
    a, b, c = points[DATA.rows.T]
    dots = np.array([a * b, a * c, b * c][: 2 + is_three_way]).sum(axis=2)
    assert objective(points)[0] == pytest.approx(DATA.weights @ (np.log(np.exp(dots).sum(axis=0)) - dots[0]))
    assert_gradient_is_right(objective, points)


def test_personal_weights():
    data, prior = replace(DATA, annotators=PEOPLE), WeightPrior(N_ITEMS, 0.2, 3)
    objective = build_objective(data, ChoiceLoss(1.5), WeightedEuclidean(N_ITEMS), prior)
    assert_gradient_is_right(objective, draw(N_ITEMS + 4, 3))
