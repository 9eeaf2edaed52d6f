from itertools import combinations
from math import comb

import numpy as np
import pytest
from scipy.stats import chisquare

from embedding._query_sets import draw_balanced_sets
from tercet.tasks import CHOICE, ODD_ONE_OUT

NONE = np.empty((0, 3), dtype=int)


@pytest.mark.parametrize(("n_items", "n_sets"), [(4, 3), (10, 50), (10, 119), (50, 2_000), (2_000, 50_000)])
def test_sets_are_distinct_and_avoid_the_excluded(n_items, n_sets):
    rows = draw_balanced_sets(n_items, n_sets, np.random.default_rng(0), np.array([[0, 1, 2]]))
    sets = set(map(frozenset, rows.tolist()))
    assert (len(sets), set(map(len, sets)), frozenset((0, 1, 2)) in sets) == (n_sets, {3}, False)


@pytest.mark.parametrize("n_first", [100, 1_000, 4_000])
def test_any_first_part_shows_the_items_about_equally_often(n_first):
    counts = np.bincount(draw_balanced_sets(100, 4_000, np.random.default_rng(0), NONE)[:n_first].ravel())
    # Independent draws would have a variance equal to the mean.
    assert counts.var() < counts.mean() / 10


@pytest.mark.parametrize(("task", "n_spellings"), [(CHOICE, 3), (ODD_ONE_OUT, 1)])
def test_every_query_is_as_likely_to_be_shared(task, n_spellings):
    excluded = np.array(list(combinations(range(4), 3)))
    rows = np.concatenate([task.draw_any_queries(6, 8, seed, excluded) for seed in range(60)])
    queries, counts = np.unique(rows, axis=0, return_counts=True)
    assert len(queries) == n_spellings * comb(6, 3) - 4
    assert chisquare(counts).pvalue > 0.01
