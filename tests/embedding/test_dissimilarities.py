"""The likelihoods of selections, ratings and arrangements, and the count of concordant pairs."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import logistic

from embedding import BayesianMap, _query_sets
from embedding._bayesian import measured
from embedding._bayesian.model import Model
from embedding._bayesian.responses import Responses, arrange_blocks
from embedding._concordance import count_concordant
from embedding.observations import Dissimilarities, number_units
from tercet.tasks import TASKS


def measure(state):
    sharpness, power, offset = state.kernel
    shifted = offset + cdist(state.points, state.points, "sqeuclidean")
    return sharpness * (offset + 2) / 2 * (shifted / (offset + 2)) ** power / power


def check_force(model, log_likelihood):
    vector = (0.7 * np.random.default_rng(1).normal(size=model.size)).astype(np.float32)

    def log_posterior(point):
        return log_likelihood(model.interpret(point)) - point @ point / 2

    steps = 1e-5 * np.eye(model.size)
    numeric = [(log_posterior(vector + step) - log_posterior(vector - step)) / 2e-5 for step in steps]
    assert model.compute_force(vector) == pytest.approx(numeric, rel=3e-3, abs=3e-3)


def test_the_gradient_of_a_selection_is_that_of_a_choice_among_all_subsets():
    rng, task = np.random.default_rng(0), TASKS["select"].resize({"n_options": 5, "n_choices": 2})
    rows = rng.permuted(np.tile(np.arange(7), (20, 1)), axis=1)[:, :6]
    weights, people = rng.uniform(0.5, 2, 20), rng.integers(3, size=20)
    given = Responses(rows, task.pattern, np.full(20, np.nan), weights, people, is_subset=True)

    def log_likelihood(state):
        odds = np.exp(-measure(state)[rows[:, :1], rows[:, 1:]])
        subsets = np.array([odds[:, subset].prod(axis=1) for subset in combinations(range(5), 2)])
        lapse = state.habits.lapse[people]
        return weights @ np.log(lapse / 10 + (1 - lapse) * subsets[0] / subsets.sum(axis=0))

    check_force(Model(*arrange_blocks(given, 7), 3, 3, np.empty((7, 0), np.float32)), log_likelihood)


@pytest.mark.parametrize("is_arranged", [False, True])
def test_the_gradient_of_ratings_and_of_arrangements(monkeypatch, is_arranged):
    monkeypatch.setattr(measured, "_BLOCK_ROWS", 13)
    rng = np.random.default_rng(0)
    pairs = rng.permuted(np.tile(np.arange(7), (60, 1)), axis=1)[:, :2]
    values, weights, people = rng.uniform(1, 5, 60), rng.uniform(0.5, 2, 60), rng.integers(3, size=60)
    units = number_units(people, rng.integers(2, size=60) if is_arranged else None)
    given = Responses(pairs, (), np.empty(0), weights, people, values=values, units=units, is_arranged=is_arranged)

    def log_likelihood(state):
        total, (_, boldness, noise) = 0, (habit[0] for habit in state.habits)
        for own in np.arange(units.max() + 1)[:, None] == units:
            y, m = values[own], measure(state)[tuple(pairs[own].T)]
            if is_arranged:
                y, m = (2 * (part / part.mean() - 1) for part in (y**0.5, m))
            else:
                y, m = 0.5 * (y - y.mean()) / y.std(), 0.5 * (m - m.mean())
            total += weights[own] @ logistic.logpdf(y, boldness * m, noise)
        return total

    model = Model(*measured.arrange_measured(given, 7), 3, 3, np.empty((7, 0), np.float32), is_uniform=True)
    check_force(replace(model, kernel=measured.ROOT if is_arranged else None), log_likelihood)


def test_peoples_own_units_and_the_sizes_of_screens_do_not_change_the_map():
    rng = np.random.default_rng(0)
    truth, pairs = rng.normal(size=(12, 2)), np.tile(np.column_stack(np.triu_indices(12, 1)), (4, 1))
    values, people = np.tile(pdist(truth), 4) * rng.lognormal(0, 0.1, 264), np.arange(4).repeat(66)
    factors = np.array([1, 100, 0.01, 7])[people]
    for given in (
        Dissimilarities(pairs, values * factors - 5 * people, annotators=people),
        Dissimilarities(pairs, values * factors, screens=people),
    ):
        model = BayesianMap(random_state=0).fit_dissimilarities(given)
        assert (model.n_dimensions_, np.corrcoef(pdist(model.embedding_), pdist(truth))[0, 1] > 0.99) == (2, True)


def test_concordance_is_that_of_comparing_every_two_entries():
    units, observed, predicted = np.random.default_rng(0).integers([[4], [5], [6]], size=(3, 200))
    is_made = (units[:, None] == units) & (observed[:, None] != observed)
    credit = (1 + np.sign(observed[:, None] - observed) * np.sign(predicted[:, None] - predicted)) / 2
    right, made = count_concordant(units, observed, predicted.astype(float))
    assert (right.tolist(), made.tolist()) == ((credit * is_made).sum(axis=1).tolist(), is_made.sum(axis=1).tolist())


def test_later_sets_show_the_pairs_that_earlier_ones_have_not():
    sets = _query_sets.draw_covering_sets(40, 28, np.random.default_rng(0), np.empty((0, 10), int))
    seen = [len({pair for row in sets[:n].tolist() for pair in combinations(row, 2)}) for n in (4, 14, 28)]
    # Random sets would show 165, 440 and 632 of the 780 pairs.
    assert (seen[0] == 180, seen[1] > 530, seen[2] > 750) == (True, True, True), seen


@pytest.mark.parametrize(("n_items", "width"), [(18, 17), (20, 17), (50, 9)])
def test_large_grids_are_balanced_and_distinct_even_among_few_items(n_items, width):
    task = TASKS["select"].resize({"n_options": width - 1})
    rows = task.draw_balanced_queries(n_items, 3 * n_items, 0, task.no_queries)
    both = np.concatenate([rows, task.draw_any_queries(n_items, 20, 0, rows)])
    assert len(np.unique(both, axis=0)) == len(both)
    assert not _query_sets.find_repeated_items(both).any()
    assert np.ptp(np.bincount(rows[:, 0])) <= 2
