from itertools import permutations

import numpy as np
import pytest

from embedding import TSTE, AnnotatorReliability, SPoSE, selection
from embedding._query_sets import count_possible, draw_balanced_sets, encode_rows
from embedding.observations import CLOSEST_OF_THREE, Choices

CLOSEST_OF_FOUR = (((0, 1), (0, 2), (0, 3), (0, 4)),)


def guess(n_answers, width, n_items=12):
    return np.random.default_rng(0).random((n_answers, n_items)).argsort(axis=1)[:, :width]


def test_a_ranking_is_successive_choices():
    pattern = (((0, 1), (0, 2), (0, 3)), ((0, 2), (0, 3)))
    triplets = Choices(np.array([[9, 8, 7, 6]]), pattern, weights=np.array([2.0])).to_triplets()
    assert (triplets.rows.tolist(), triplets.weights.tolist()) == ([[9, 8, 7], [9, 8, 6], [9, 7, 6]], [2, 2, 2])


def test_pairs_without_a_shared_item_are_refused():
    with pytest.raises(ValueError, match="must share one item"):
        Choices(guess(1, 4), (((0, 1), (2, 3)),)).to_triplets()


def test_choices_are_fitted_as_their_triplets_and_annotators_reach_only_those_who_read_them():
    choices = Choices(guess(60, 5), CLOSEST_OF_FOUR, annotators=np.arange(60) % 3)
    expected = TSTE(random_state=0).fit(choices.rows[:, [0, 1, 2, 0, 1, 3, 0, 1, 4]].reshape(-1, 3))
    assert np.array_equal(TSTE(random_state=0).fit_choices(choices).embedding_, expected.embedding_)
    assert AnnotatorReliability(random_state=0).fit_choices(choices).annotators_.tolist() == [0, 1, 2]


def test_the_sparse_embedding_fits_three_pairs_as_one_choice():
    rows = guess(60, 3)
    first, second = (SPoSE(3, penalty=0.01, n_init=1, random_state=0) for _ in range(2))
    first.fit_choices(Choices(rows, CLOSEST_OF_THREE))
    assert np.array_equal(first.embedding_, second.fit(rows, odd_one_out=True).embedding_)


def test_guesses_seem_predictable_unless_an_answers_triplets_are_held_out_together():
    # Among many items, only an answer's other triplets say that its target is near its choice.
    choices = Choices(guess(100, 5, n_items=60), CLOSEST_OF_FOUR)
    apart, together = (
        selection.choose_n_maps(
            choices.to_triplets().rows, groups=groups, candidates=[1], n_components=3, random_state=0
        )
        for groups in (None, choices.group_triplets())
    )
    assert together.log_likelihood[0] - 2 * together.standard_error[0] < np.log(0.5)
    assert apart.log_likelihood[0] - 2 * apart.standard_error[0] > np.log(0.5)


def test_wide_rows_of_large_numbers_keep_their_order():
    rows = 2**31 - 1 - np.random.default_rng(0).integers(3, size=(500, 8))
    assert np.array_equal(*(np.unique(x, axis=0, return_inverse=True)[1].ravel() for x in (encode_rows(rows), rows)))


@pytest.mark.parametrize("n_targets", [0, 1])
def test_every_query_of_five_items_can_be_drawn(n_targets):
    every = {(*row[:n_targets], *sorted(row[n_targets:])) for row in permutations(range(7), 5)}
    assert count_possible(7, 5, n_targets) == len(every)
    drawn = draw_balanced_sets(7, len(every), np.random.default_rng(0), np.empty((0, 5), int), n_targets)
    assert sorted(map(tuple, drawn.tolist())) == sorted(every)
