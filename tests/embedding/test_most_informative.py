import numpy as np
import pytest

from benchmarks.recorded_answers import read_answers, trace_curve
from benchmarks.simulated_studies import Study
from embedding import TSPTE, designs, simulation
from tercet.analyses.next_queries import choose_queries, fit_every_item
from tercet.answers import Answers
from tercet.tasks import SLIDER, TASKS
from tests.requirements import require_data

TRUTH = np.random.default_rng(0).normal(size=(20, 2))
ASKED, CANDIDATES = np.split(designs.balanced_random(20, 3_000, 0), [400])
TRIPLETS, CONFIDENCE = simulation.answer_queries(TRUTH, ASKED, noise=0.1, slider=True, random_state=0)
for_both = pytest.mark.parametrize("confidence", [CONFIDENCE, None], ids=["slider", "choices"])


@for_both
def test_the_choice_is_distinct_seeded_and_blind_to_the_order_of_options(confidence):
    chosen = designs.most_informative(TRIPLETS, confidence, CANDIDATES, 300, n_items=20, random_state=1)
    revealing = simulation.answer_queries(TRUTH, CANDIDATES)[0]
    assert len(set(chosen.tolist())) == 300
    assert np.array_equal(designs.most_informative(TRIPLETS, confidence, revealing, 300, random_state=1), chosen)


@for_both
def test_it_asks_close_calls_and_spreads_them_over_the_items(confidence):
    chosen = CANDIDATES[designs.most_informative(TRIPLETS, confidence, CANDIDATES, 200, random_state=0)]
    sure = [simulation.answer_queries(TRUTH, queries)[1].mean() - 0.5 for queries in (chosen, CANDIDATES)]
    assert sure[0] < 0.6 * sure[1]
    assert len(np.unique(chosen)) == 20


@for_both
def test_an_item_without_answers_is_asked_about_more_than_its_share(confidence):
    lacks = (TRIPLETS != 19).all(axis=1)
    given = None if confidence is None else confidence[lacks]
    chosen = CANDIDATES[designs.most_informative(TRIPLETS[lacks], given, CANDIDATES, 30, random_state=0)]
    assert (chosen == 19).mean() > 1.4 * (CANDIDATES == 19).mean()


def test_a_fit_that_left_out_an_item_without_answers_still_chooses_among_all_items():
    lacks = (TRIPLETS != 3).all(axis=1)
    answers = Answers(SLIDER, np.arange(20), TRIPLETS, CONFIDENCE, np.ones(400)).select(lacks)
    estimate = fit_every_item(answers.drop_unseen_items(), {"random_state": 0}, lambda _: None)._replace(given=answers)
    chosen = CANDIDATES[choose_queries(estimate, CANDIDATES, 200, np.random.default_rng(0))]
    has_unseen = (chosen == 3).any(axis=1)
    assert 1.4 * (CANDIDATES == 3).any(axis=1).mean() < has_unseen.mean() < 0.5
    sure = [simulation.answer_queries(TRUTH, queries)[1].mean() - 0.5 for queries in (chosen[~has_unseen], CANDIDATES)]
    assert sure[0] < 0.6 * sure[1]


def test_a_batch_seldom_compares_a_pair_twice():
    chosen = CANDIDATES[designs.most_informative(TRIPLETS, None, CANDIDATES, 40, random_state=0)]
    pairs = np.sort(np.concatenate([chosen[:, [0, 1]], chosen[:, [0, 2]]]))
    # Of 80 random pairs, about 65 would differ.
    assert len(np.unique(pairs, axis=0)) >= 70


@pytest.mark.parametrize(
    ("triplets", "confidence"),
    [
        ([], None),
        (np.empty((0, 3), int), []),
        (TRIPLETS[:1], [0.7]),
        (TRIPLETS, np.full(400, 0.5)),
        (TRIPLETS, np.ones(400)),
        (TRIPLETS, np.where(np.arange(400) % 2, CONFIDENCE, np.nan)),
        ([[0, 1, 2]] * 50, [0.9] * 50),
    ],
)
@pytest.mark.parametrize("n", [0, 30])
def test_thin_or_odd_answers_still_give_a_choice(triplets, confidence, n):
    chosen = designs.most_informative(triplets, confidence, CANDIDATES[:30], n, n_items=20, random_state=0)
    assert sorted(chosen.tolist()) == list(range(n))


@for_both
def test_with_under_five_answers_per_item_the_choice_is_random(confidence):
    def choose(n_items):
        return designs.most_informative(TRIPLETS, confidence, CANDIDATES, 50, n_items=n_items, random_state=0).tolist()

    at_random = np.random.default_rng(0).choice(len(CANDIDATES), 50, replace=False).tolist()
    assert choose(n_items=81) == at_random
    assert choose(n_items=80) != at_random


def test_copies_of_a_query_do_not_crowd_out_the_others():
    candidates = CANDIDATES[:200].repeat(20, axis=0)
    chosen = designs.most_informative(TRIPLETS, None, candidates, 60, random_state=0)
    assert np.bincount(chosen // 20).max() <= 5


def test_three_items_are_enough():
    queries = [[0, 1, 2], [1, 0, 2], [2, 0, 1]]
    assert sorted(designs.most_informative(queries, [0.9, 0.6, 0.7], queries, 3, random_state=0)) == [0, 1, 2]


@pytest.mark.parametrize(
    ("candidates", "n", "message"),
    [(CANDIDATES[:5], 6, "n must be a whole number from 0 to 5"), ([[0, 1, 20]], 1, "row 0 of candidates")],
)
def test_an_impossible_request_is_named(candidates, n, message):
    with pytest.raises(ValueError, match=message):
        designs.most_informative(TRIPLETS, CONFIDENCE, candidates, n, n_items=20)


@pytest.mark.slow
def test_a_simulated_adaptive_study_beats_a_random_one():
    def score(study):
        truth = simulation.answer_queries(study.truth, designs.balanced_random(40, 10_000, 0))[0]
        return TSPTE(random_state=0).fit(*study.list_singly()).score(truth)

    adaptive = [score(Study(False, seed).ask_adaptively(1_000)) for seed in range(5)]
    assert np.mean(adaptive) > np.mean([score(Study(False, seed).ask_at_random(1_000)) for seed in range(5)]) + 0.005


@pytest.mark.slow
def test_it_beats_random_queries_on_real_choices():
    answers = read_answers(require_data(""), "food73")
    adaptive, random = (
        np.mean([trace_curve(answers, [10, 20, 30], seed, adapts=adapts)[1:] for seed in range(3)])
        for adapts in (True, False)
    )
    assert adaptive > random + 0.002


def test_odd_one_out_gets_sets_whose_two_closest_pairs_are_close_whatever_their_order():
    def measure_pairs(sets):
        return np.linalg.norm(TRUTH[sets[:, [1, 0, 0]]] - TRUTH[sets[:, [2, 2, 1]]], axis=2)

    answers = TASKS["odd_one_out"].order_by_role(ASKED, measure_pairs(ASKED).argmin(axis=1))
    chosen, mirrored = (
        designs.most_informative(answers, None, sets, 200, odd_one_out=True, random_state=0)
        for sets in (CANDIDATES, CANDIDATES[:, ::-1])
    )
    margins = np.diff(np.log(np.sort(measure_pairs(CANDIDATES))))[:, 0]
    assert margins[chosen].mean() < 0.7 * margins.mean()
    assert np.array_equal(chosen, mirrored)


@pytest.mark.parametrize("confidence", [None, []])
def test_before_any_answer_it_asks_what_the_features_leave_open(confidence):
    chosen = designs.most_informative([], confidence, CANDIDATES, 200, features=TRUTH, random_state=0)
    sure = simulation.answer_queries(TRUTH, CANDIDATES)[1] - 0.5
    assert sure[chosen].mean() < 0.8 * sure.mean()
