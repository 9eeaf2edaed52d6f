"""What every estimator owes its caller."""

import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold

from embedding import (
    CKL,
    GNMDS,
    MVTE,
    SOE,
    TSPTE,
    TSTE,
    AnnotatorMixture,
    AnnotatorReliability,
    BayesianMap,
    DistanceEstimator,
    PersonalWeights,
    designs,
    metrics,
    simulation,
)

TRUTH = np.random.default_rng(0).normal(size=(12, 2))
TRIPLETS, CONFIDENCE = simulation.answer_queries(TRUTH, designs.balanced_random(12, 500, 0), noise=0.03, random_state=0)
MAP_MODELS = [
    TSPTE(random_state=0),
    TSTE(random_state=0),
    SOE(random_state=0),
    GNMDS(random_state=0),
    CKL(random_state=0),
    MVTE(n_init=2, random_state=0),
    AnnotatorMixture(n_init=2, random_state=0),
    AnnotatorReliability(random_state=0),
    PersonalWeights(random_state=0),
]
ALL_MAP_MODELS = [*MAP_MODELS, BayesianMap(n_draws=10, random_state=0)]
for_maps = pytest.mark.parametrize("model", ALL_MAP_MODELS, ids=lambda model: type(model).__name__)
for_all = pytest.mark.parametrize(
    "model", [*ALL_MAP_MODELS, DistanceEstimator()], ids=lambda model: type(model).__name__
)


@for_all
def test_clones_and_pickles_predict_the_same(model):
    with pytest.raises(ValueError, match="not fitted yet"):
        model.predict_proba(TRIPLETS)
    fitted = clone(model).fit(TRIPLETS, CONFIDENCE)
    holds = fitted.predict_proba(TRIPLETS)
    assert fitted.get_params() == model.get_params()
    assert np.array_equal(clone(fitted).fit(TRIPLETS.tolist(), CONFIDENCE.tolist()).predict_proba(TRIPLETS), holds)
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(TRIPLETS.astype(float)), holds)
    assert holds + fitted.predict_proba(TRIPLETS[:, [0, 2, 1]]) == pytest.approx(1)
    assert fitted.score(TRIPLETS) > 0.85


@pytest.mark.parametrize("model", MAP_MODELS[:2], ids=lambda model: type(model).__name__)
def test_grid_search_finds_that_a_line_is_too_little(model):
    search = GridSearchCV(model, {"n_components": [1, 2]}, cv=GroupKFold(3))
    assert search.fit(TRIPLETS, CONFIDENCE, groups=metrics.group_by_query(TRIPLETS)).best_params_ == {"n_components": 2}


def test_grid_search_splits_the_annotators_too():
    search = GridSearchCV(AnnotatorMixture(n_init=1, random_state=0), {"n_maps": [1, 2]}, cv=2, error_score="raise")
    assert search.fit(TRIPLETS, annotators=np.arange(500) % 3).best_estimator_.preferences_.shape[0] == 3


@for_all
def test_the_callback_sees_progress_and_can_stop_the_fit(model):
    shares, stops = [], []
    clone(model).set_params(callback=shares.append).fit(TRIPLETS, CONFIDENCE)
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[-1] == 1
    stopped = clone(model).set_params(callback=lambda share: stops.append(share) or True).fit(TRIPLETS, CONFIDENCE)
    assert len(stops) == 1
    assert np.isfinite(stopped.predict_proba(TRIPLETS)).all()


@for_all
@pytest.mark.parametrize(
    ("row", "rule"),
    [([1, 1, 2], "must differ"), ([0, 1, -1], "from 0 to 11"), ([0, 1, 12], "from 0 to 11"), ([0, 1, np.nan], "whole")],
)
def test_an_invalid_triplet_is_named_by_its_row(model, row, rule):
    with pytest.raises(ValueError, match=f"row 1 of triplets .* {rule}"):
        clone(model).set_params(n_items=12).fit([[0, 1, 2], row], [1, 1])


@for_all
@pytest.mark.parametrize(
    ("confidence", "weights", "message"),
    [([1, 0.4], None, "row 1 of confidence"), ([1], None, "each of 2"), ([1, 1], [1, -1], "row 1 of sample_weight")],
)
def test_invalid_columns_are_named(model, confidence, weights, message):
    with pytest.raises(ValueError, match=message):
        clone(model).fit([[0, 1, 2], [1, 0, 2]], confidence, weights)


@for_maps
@pytest.mark.parametrize("n_components", [0, 13, 1.5])
def test_impossible_dimensions_are_refused(model, n_components):
    with pytest.raises(ValueError, match="n_components must be a whole number from 1 to 12"):
        clone(model).set_params(n_components=n_components).fit(TRIPLETS, CONFIDENCE)


@for_maps
def test_unseen_items_and_disconnected_groups_are_reported(model):
    rows = [[0, 1, 2], [4, 5, 6], [4, 5, 7], [0, 4, 3]]
    with (
        pytest.warns(UserWarning, match="Unseen items.*: 3, 8"),
        pytest.warns(UserWarning, match="2 disconnected groups"),
    ):
        fitted = clone(model).set_params(n_items=9).fit(rows, [0.9] * 4, [1, 1, 1, 0])
    assert fitted.groups_.tolist() == [1, 1, 1, -1, 0, 0, 0, 0, -1]


@pytest.mark.parametrize("model", MAP_MODELS, ids=lambda model: type(model).__name__)
def test_no_map_method_builds_a_matrix_of_all_pairs(model):
    n_items = 5_000
    rows = designs.balanced_random(n_items, 2 * n_items, 0)
    model = clone(model).set_params(callback=lambda share: share > 0.1)
    model.fit(TRIPLETS, CONFIDENCE)
    tracemalloc.start()
    model.fit(rows, np.full(len(rows), 0.8))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n_items**2


def test_parameters_are_shown_and_a_misspelt_one_is_refused():
    assert repr(TSTE(3, penalty=0.5)) == "TSTE(n_components=3, penalty=0.5)"
    with pytest.raises(ValueError, match="TSTE has no parameter 'penalti'"):
        TSTE().set_params(penalti=1)


def test_designs_need_no_numba_and_nothing_needs_scikit_learn():
    code = """
import sys
from embedding import designs
print("numba" in sys.modules)
from embedding import *
print("sklearn" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "False"]
