import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.special import expit, softmax

from benchmarks.uncertainty import cover_map
from embedding import TSTE, BayesianMap, designs, metrics, simulation, uncertainty
from embedding._bayesian import responses
from embedding._bayesian.consensus import Consensus
from embedding._bayesian.curvature import Curvature
from embedding._bayesian.model import Model
from embedding._bayesian.responses import Responses, arrange_blocks
from embedding._bayesian.sampler import Chain
from embedding._features import FeatureSpace
from embedding.observations import CLOSEST_OF_THREE, TRIPLET, Choices

MOST_CENTRAL = (((0, 1), (1, 2)), ((0, 2), (1, 2)))


def ask(truth, n_answers, seed=0, **style):
    queries = designs.balanced_random(len(truth), n_answers, seed)
    return simulation.answer_queries(truth, queries, random_state=seed, **{"noise": 0.15, **style})


def draw_truth(n_items, n_axes, seed=0):
    return np.random.default_rng(seed).normal(size=(n_items, n_axes))


def correlate(points, truth):
    return np.corrcoef(pdist(points), pdist(truth))[0, 1]


def build_model(pattern, confidences, has_features, n_people=4):
    rng = np.random.default_rng(0)
    rows = designs.balanced_random(7, 60, rng)
    given = Responses(
        rows, pattern, rng.choice(confidences, 60), rng.uniform(0.5, 2, 60), rng.integers(n_people, size=60)
    )
    scores = FeatureSpace(rng.normal(size=(7, 3))).scores if has_features else np.empty((7, 0))
    model = Model(*arrange_blocks(given, 7), n_people, 3, scores.astype(np.float32))
    return given, model, (0.7 * rng.normal(size=model.size)).astype(np.float32)


def compute_log_posterior(given, model, vector):
    """The model as its docstrings state it, one answer at a time."""
    state, total = model.interpret(vector), -vector @ vector / 2
    sharpness, power, offset = state.kernel
    squares = cdist(state.points, state.points, "sqeuclidean")
    dissimilarities = sharpness * (offset + 2) / 2 * (((offset + squares) / (offset + 2)) ** power - 1) / power
    has_slider = ((given.confidence > 0.5) & (given.confidence < 1)).any()
    for row, confidence, weight, person in zip(given.rows, *given[2:5], strict=True):
        lapse, boldness, noise = (habit[person] for habit in state.habits)
        for choice in given.pattern:
            picks = softmax([-dissimilarities[row[first], row[second]] for first, second in choice])
            centre = boldness * (2 * picks[0] - 1)
            if has_slider and confidence == 1:
                likelihoods = lapse * 0.05 + (1 - lapse) * expit((centre - 0.9) / noise)
            elif has_slider and confidence < 1:
                below = expit((2 * confidence - 1 - centre) / noise)
                likelihoods = lapse * 0.1 + (1 - lapse) * 0.2 * below * (1 - below) / noise
            else:
                likelihoods = lapse / len(choice) + (1 - lapse) * (picks if confidence == 0.5 else picks[0])
            total += weight * np.log(likelihoods).mean()
    return total


@pytest.mark.parametrize(
    ("pattern", "confidences", "has_features", "n_people"),
    [
        (TRIPLET, [np.nan], False, 1),
        (TRIPLET, [0.5, 1], False, 4),
        (TRIPLET, [np.nan, 0.5, 0.6, 0.9, 1], True, 4),
        (CLOSEST_OF_THREE, [np.nan], True, 4),
        (MOST_CENTRAL, [np.nan], False, 4),
    ],
)
def test_the_force_is_the_gradient_of_the_log_posterior(monkeypatch, pattern, confidences, has_features, n_people):
    monkeypatch.setattr(responses, "_BLOCK_ROWS", 13)
    given, model, vector = build_model(pattern, confidences, has_features, n_people)
    steps, exact = 1e-5 * np.eye(model.size), vector.astype(float)
    values = [[compute_log_posterior(given, model, exact + sign * step) for step in steps] for sign in (1, -1)]
    numeric = np.subtract(*values) / 2e-5
    assert model.compute_force(vector) == pytest.approx(numeric, rel=2e-3, abs=2e-3)


def test_the_gradient_of_the_consensus_is_right():
    _, model, vector = build_model(TRIPLET, [np.nan], False)
    state, rng = model.interpret(vector), np.random.default_rng(0)
    consensus = Consensus(model, state.points + rng.normal(0, 0.3, (5, 7, 3)).astype(np.float32), state.kernel, rng)
    steps = 1e-2 * np.eye(21).reshape(-1, 7, 3)
    numeric = [
        (consensus.measure_loss(state.points + step)[0] - consensus.measure_loss(state.points - step)[0]) / 2e-2
        for step in steps
    ]
    assert consensus.measure_loss(state.points)[1].ravel() == pytest.approx(numeric, abs=2e-3)


def test_a_shift_solves_the_precision_that_the_answers_own_gradients_give(monkeypatch):
    monkeypatch.setattr("embedding._bayesian.curvature._N_SOLVER_STEPS", 50)
    given, model, vector = build_model(CLOSEST_OF_THREE, [np.nan], False)
    state = model.interpret(vector)
    curvature = Curvature(model, state)
    pulls = np.array([curvature.pull(np.arange(60) == answer).ravel() for answer in range(60)], float)
    precision = pulls.T / given.weights @ pulls + np.diag(np.tile(1 / np.square(state.points).mean(axis=0), 7))
    expected = np.linalg.solve(precision, pulls[0])
    assert np.linalg.norm(curvature.solve(pulls[0].reshape(7, 3)).ravel() - expected) < 0.05 * np.linalg.norm(expected)


def test_the_chain_samples_a_normal_distribution_of_very_different_widths_from_far_away():
    rng = np.random.default_rng(0)
    widths = np.geomspace(0.001, 1, 200).astype(np.float32)
    chain = Chain(lambda position: -position / widths**2, 50 * widths, np.full(200, 1e5, np.float32), rng)
    chain.advance(300)
    draws = [(chain.advance(10), chain.position / widths)[1] for _ in range(300)]
    assert np.std(draws, axis=0).reshape(4, -1).mean(axis=1) == pytest.approx(1, abs=0.03)
    assert np.abs(np.mean(draws, axis=0)).max() < 0.3


@pytest.mark.parametrize(("n_axes", "is_slider"), [(1, False), (2, True), (3, False), (6, False)])
def test_it_learns_the_dimensions(n_axes, is_slider):
    truth = draw_truth(30, n_axes)
    triplets, confidence = ask(truth, 5_000, slider=is_slider)
    model = BayesianMap(random_state=0).fit(triplets, confidence if is_slider else None)
    assert (model.n_dimensions_, model.embedding_.shape[1]) == (n_axes, max(2, n_axes))
    assert correlate(model.embedding_, truth) > 0.95
    assert (np.diff(model.embedding_.var(axis=0)) < 0).all()


def test_guesses_support_no_dimension():
    triplets, _ = ask(draw_truth(30, 2), 1_500, guessing=1)
    model = BayesianMap(random_state=0).fit(triplets)
    assert (model.n_dimensions_, model.embedding_.shape) == (0, (30, 2))


def test_a_line_rises_with_the_items():
    triplets, _ = ask(np.arange(10.0)[:, None], 120, noise=0)
    for seed in range(2):
        assert (np.diff(BayesianMap(1, random_state=seed).fit(triplets).embedding_[:, 0]) > 0).all()


@pytest.mark.slow
def test_it_beats_t_ste_in_the_true_dimensions():
    gains = []
    for seed in range(6):
        truth = draw_truth(40, 2, seed)
        triplets, unseen = ask(truth, 1_600, seed)[0], ask(truth, 5_000, 99, noise=0)[0]
        ours, theirs = (
            model.fit(triplets).score(unseen) for model in (BayesianMap(random_state=0), TSTE(random_state=0))
        )
        gains.append(ours - theirs)
    assert np.mean(gains) > 0.003


def test_confidence_makes_a_better_map():
    truth = draw_truth(40, 2)
    triplets, confidence = ask(truth, 600, slider=True, noise=0.08)
    sure, plain = (BayesianMap(n_draws=30, random_state=0).fit(triplets, given) for given in (confidence, None))
    assert 1 - correlate(sure.embedding_, truth) < (1 - correlate(plain.embedding_, truth)) * 0.8


@pytest.mark.parametrize("is_slider", [False, True])
def test_guessers_get_little_weight_even_if_they_are_most(is_slider):
    truth = draw_truth(20, 2)
    parts = [ask(truth, 150, seed, slider=is_slider, guessing=float(seed < 4)) for seed in range(7)]
    triplets, confidence = (np.concatenate(column) for column in zip(*parts, strict=True))
    people = np.repeat(list("abcdefg"), 150)
    model = BayesianMap(random_state=0).fit(triplets, confidence if is_slider else None, annotators=people)
    anonymous = BayesianMap(random_state=0).fit(triplets, confidence if is_slider else None)
    assert model.annotators_.tolist() == list("abcdefg")
    assert model.reliability_[:4].max() < 0.35 < 0.7 < model.reliability_[4:].min()
    assert correlate(model.embedding_, truth) > correlate(anonymous.embedding_, truth)


def test_copies_of_an_answer_do_not_narrow_the_regions():
    triplets, _ = ask(draw_truth(20, 2), 600)
    once, copied, weighted = (
        BayesianMap(2, random_state=0).fit(rows, sample_weight=weights).draws_.std(axis=0).mean()
        for rows, weights in [(triplets, None), (triplets.repeat(9, axis=0), None), (triplets, np.full(600, 9))]
    )
    assert [copied, weighted] == pytest.approx([once, once], rel=0.2)


def test_features_help_if_they_explain_the_map_and_otherwise_do_no_harm():
    truth, rng = draw_truth(60, 2), np.random.default_rng(1)
    triplets, _ = ask(truth, 600)
    useful, useless = truth @ rng.normal(size=(2, 20)) + rng.normal(size=(60, 20)), rng.normal(size=(60, 20))
    helped, misled, alone = (
        BayesianMap(random_state=0).fit(triplets, features=table) for table in (useful, useless, None)
    )
    assert correlate(helped.embedding_, truth) > correlate(alone.embedding_, truth) + 0.05
    assert correlate(misled.embedding_, truth) > correlate(alone.embedding_, truth) - 0.03
    assert helped.feature_share_ > 0.7 > 0.3 > misled.feature_share_ > alone.feature_share_ == 0


def test_features_alone_support_no_dimension():
    features = draw_truth(40, 3) * [5, 2, 1] @ draw_truth(3, 30, 1)
    assert BayesianMap(random_state=0).fit_choices(Choices(np.empty((0, 3), int)), features=features).n_dimensions_ == 0


def test_the_regions_of_new_items_hold_their_places():
    truth, rng = draw_truth(260, 2), np.random.default_rng(1)
    features = truth @ rng.normal(size=(2, 10)) + rng.normal(size=(260, 10))
    model = BayesianMap(2, random_state=0).fit(*ask(truth[:60], 2_400, slider=True), features=features[:60])
    points = np.concatenate([model.embedding_, model.transform(features[60:])])
    errors = (metrics.align(truth, points, scale=True) - points)[60:]
    covariances = uncertainty.estimate_covariances(points[60:], model.transform_draws(features[60:]))
    assert 0.88 < (np.einsum("ia,iab,ib->i", errors, np.linalg.inv(covariances), errors) < 5.99).mean() < 0.99


def test_an_unseen_item_could_be_anywhere():
    with pytest.warns(UserWarning, match="Unseen items"):
        model = BayesianMap(n_items=11, random_state=0).fit(*ask(draw_truth(10, 2), 300, slider=True))
    spreads = model.draws_.std(axis=0).sum(axis=1)
    assert not model.embedding_[10].any()
    assert spreads[10] > 3 * np.median(spreads[:10])


def test_a_stopped_fit_has_a_map_and_is_not_called_again():
    shares = []
    model = BayesianMap(callback=lambda share: shares.append(share) or share > 0.1)
    model.fit(ask(draw_truth(10, 2), 200)[0], annotators=np.arange(200) % 5)
    assert sum(share > 0.1 for share in shares) == 1
    assert np.isfinite(model.embedding_).all()


@pytest.mark.slow
def test_memory_grows_in_proportion_to_the_items():
    peaks = []
    for n_items in (1_000, 4_000):
        rows = designs.balanced_random(n_items, 2 * n_items, 0)
        tracemalloc.start()
        BayesianMap(callback=lambda _: True).fit(rows)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 4.5 * peaks[0]


def test_a_seed_repeats_the_fit_and_a_pickle_keeps_it():
    triplets, _ = ask(draw_truth(10, 2), 200)
    first, second = (BayesianMap(n_draws=5, random_state=3).fit(triplets) for _ in range(2))
    restored = pickle.loads(pickle.dumps(second))
    assert (first.draws_ == restored.draws_).all()
    assert (first.sample_log_odds(triplets) == restored.sample_log_odds(triplets)).all()


def test_intervals_and_neighbours_are_those_of_the_draws():
    points = np.array([[0.0], [10], [21], [21]])
    draws = (points + np.random.default_rng(0).normal(size=(4_000, 4, 1)) * [[0], [1], [0], [0]]).astype(np.float32)
    low, high = uncertainty.bound_distances(points, draws)
    assert [low[0, 1], high[0, 1], low[0, 2], high[0, 2]] == pytest.approx([8.04, 11.96, 21, 21], abs=0.1)
    assert np.ravel(uncertainty.bound_pairs(points, draws, np.array([0]), np.array([1]))) == pytest.approx(
        [low[0, 1], high[0, 1]], rel=1e-4
    )
    neighbours, probabilities = uncertainty.rank_nearest(points, draws)
    assert neighbours[:, 0].tolist() == [1, 0, 3, 2]
    # Item 1 is nearer to item 0 unless it moves by more than half a standard deviation.
    assert probabilities[1, 0] == pytest.approx(0.69, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "20 alike people, slider",
        "5 people who differ, plain choices",
        "9 people who differ, odd one out",
        "Noise on the differences of distances",
    ],
)
def test_regions_and_intervals_cover_the_truth(name):
    regions, distances, stated, found = np.mean([cover_map(name, seed)[:4] for seed in range(10)], axis=0)
    assert 0.9 < regions < 0.995
    assert 0.9 < distances < 0.995
    assert stated == pytest.approx(found, abs=0.12)
