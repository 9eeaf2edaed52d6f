import numba
import numpy as np
import pytest
from scipy.special import softmax

from benchmarks.inputs import draw_queries
from embedding import TSTE, SPoSE, _objective
from embedding._sparse import match_dimensions
from tercet.tasks import TASKS

rng = np.random.default_rng(0)
TRUTH = rng.uniform(0.8, 2, (60, 5)) * (rng.random((60, 5)) < 0.3)


def answer(n_rows, odd_one_out, truth=TRUTH):
    queries = draw_queries(60, n_rows, rng := np.random.default_rng(1))
    without = np.array([np.prod(truth[np.delete(queries, odd, axis=1)], axis=1).sum(axis=1) for odd in range(3)])
    without[0] -= 0 if odd_one_out else np.inf
    odd = (softmax(without, axis=0).cumsum(axis=0)[:2] < rng.random(n_rows)).sum(axis=0)
    return TASKS["odd_one_out"].order_by_role(queries, odd)


@pytest.mark.parametrize("odd_one_out", [True, False])
def test_it_finds_the_true_dimensions_and_drops_the_rest(odd_one_out):
    model = SPoSE(12, random_state=0).fit(answer(15_000, odd_one_out), odd_one_out=odd_one_out)
    assert match_dimensions(TRUTH, model.embedding_).min() > 0.95
    assert model.embedding_.shape[1] < 9
    assert model.embedding_.min() == 0
    assert (np.diff(model.embedding_.sum(axis=0)) <= 0).all()
    assert model.reproducibility_[:5].min() > 0.95


def test_dimensions_that_fit_noise_do_not_reproduce():
    guesses = answer(3_000, True, truth=0 * TRUTH)
    assert np.median(SPoSE(12, penalty=0.1, random_state=0).fit(guesses, odd_one_out=True).reproducibility_) < 0.8


def test_a_penalty_that_leaves_nothing_gives_one_dimension_of_zeros():
    model = SPoSE(40, penalty=1e5, random_state=0).fit(rows := answer(500, False))
    assert model.embedding_.tolist() == [[0]] * 60
    assert model.score(rows) == 0.5


def test_weights_decide_between_two_sets_of_answers():
    rows = np.concatenate([answer(3_000, True), answer(3_000, True, truth=TRUTH[::-1])])
    model = SPoSE(8, penalty=4, random_state=0).fit(rows, sample_weight=np.repeat([3, 0.1], 3_000), odd_one_out=True)
    heavy, light = (match_dimensions(truth, model.embedding_).mean() for truth in (TRUTH, TRUTH[::-1]))
    assert heavy > light + 0.4


@pytest.mark.parametrize("model", [SPoSE(8, penalty=2, random_state=0), TSTE(random_state=0)])
def test_the_number_of_cores_does_not_change_a_result(model, monkeypatch):
    monkeypatch.setattr(_objective, "MIN_PART_ROWS", 500)
    maps = []
    for n_threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", n_threads)
        maps.append(model.fit(answer(3_000, False)).embedding_)
    assert np.array_equal(*maps)
