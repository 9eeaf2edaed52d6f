import numpy as np
import pytest
from scipy.spatial.distance import pdist

from embedding import TSPTE, TSTE, designs, metrics, simulation


def simulate(n_items, n_queries, n_axes=2, **noise):
    truth = np.random.default_rng(0).normal(size=(n_items, n_axes))
    return truth, *simulation.answer_queries(
        truth, designs.balanced_random(n_items, n_queries, 0), random_state=0, **noise
    )


def score_unseen(model, truth):
    return model.score(simulation.answer_queries(truth, designs.balanced_random(len(truth), 2_000, 99))[0])


@pytest.mark.parametrize("n_axes", [1, 2, 3, 6])
def test_exact_confidences_give_the_exact_map(n_axes):
    truth, triplets, confidence = simulate(40, 6_000, n_axes)
    model = TSPTE(n_axes, degrees_of_freedom=1, random_state=0).fit(triplets, confidence)
    assert pdist(model.embedding_) == pytest.approx(pdist(truth), abs=0.02)
    assert model.converged_


def test_confidence_beats_plain_choices_on_sparse_noisy_answers():
    truth, triplets, confidence = simulate(60, 600, noise=0.1, slider=True)
    with_confidence, without = (score_unseen(m(random_state=0).fit(triplets, confidence), truth) for m in (TSPTE, TSTE))
    assert with_confidence > 0.9
    assert with_confidence > without > 0.8


def test_the_penalty_helps_sparse_answers():
    truth, triplets, _ = simulate(100, 700, guessing=0.2)
    default, unpenalised = (score_unseen(TSTE(penalty=p, random_state=0).fit(triplets), truth) for p in (None, 0))
    assert default > unpenalised


@pytest.mark.parametrize("estimator", [TSPTE, TSTE])
def test_a_weight_counts_as_repeated_rows_whatever_its_unit(estimator):
    truth, triplets, confidence = simulate(15, 400, noise=0.1)
    weights = np.arange(400) % 3

    def fit(*data):
        return pdist(estimator(init=truth).fit(*data).embedding_)

    repeated = fit(triplets.repeat(weights, axis=0), confidence.repeat(weights))
    assert fit(triplets, confidence, weights) == pytest.approx(repeated, abs=0.05)
    assert fit(triplets, confidence, np.full(400, 1 / 400)) == pytest.approx(fit(triplets, confidence), abs=0.05)


def test_t_ste_leaves_out_ties():
    _, triplets, confidence = simulate(15, 400, slider=True)
    decided = confidence > 0.5
    with_ties = TSTE(random_state=0).fit(triplets, confidence).embedding_
    assert not decided.all()
    assert with_ties == pytest.approx(TSTE(random_state=0).fit(triplets[decided]).embedding_, abs=0.01)


def test_a_warm_start_is_quicker_keeps_its_orientation_and_takes_new_items():
    truth, triplets, confidence = simulate(30, 2_000, noise=0.05)
    is_old = (triplets < 29).all(axis=1)
    model = TSPTE(warm_start=True, random_state=0).fit(triplets[is_old], confidence[is_old])
    model.embedding_ *= -1
    before, cold_steps = model.embedding_.copy(), model.n_iter_
    model.fit(triplets, confidence)
    assert model.n_iter_ < cold_steps
    assert model.embedding_[:29] == pytest.approx(before, abs=0.25)
    assert metrics.align(model.embedding_, truth)[29] == pytest.approx(truth[29], abs=0.2)


def test_a_start_of_the_wrong_shape_is_refused():
    with pytest.raises(ValueError, match=r"start has shape \(3, 3\)"):
        TSTE(init=np.eye(3)).fit([[0, 1, 2]])


def answer_on_a_line(seed, guessing=0):
    queries = designs.balanced_random(20, 1_200, seed)
    positions = np.linspace(0, 1, 20)[:, None] ** 2
    return simulation.answer_queries(positions, queries, guessing=guessing, random_state=seed)[0]


def count_swaps(model):
    return np.triu(model.embedding_ > model.embedding_.T).sum()


def test_a_line_keeps_neighbours_in_order_on_noise_free_answers():
    answers = [answer_on_a_line(seed) for seed in range(10)]
    default = [TSTE(1, random_state=0).fit(rows) for rows in answers]
    heavy_tailed = [TSTE(1, degrees_of_freedom=1, random_state=0).fit(rows) for rows in answers]
    assert all(model.is_gaussian_ and model.converged_ for model in default)
    assert not any(model.is_gaussian_ for model in heavy_tailed)
    assert 2 * sum(map(count_swaps, default)) < sum(map(count_swaps, heavy_tailed))


@pytest.mark.parametrize(("n_axes", "guessing"), [(1, 0.2), (2, 0)])
def test_noisy_lines_and_all_other_maps_keep_heavy_tails(n_axes, guessing):
    rows = answer_on_a_line(0, guessing)
    default, heavy_tailed = (TSTE(n_axes, degrees_of_freedom=tails, random_state=0).fit(rows) for tails in (None, 1))
    assert np.array_equal(default.embedding_, heavy_tailed.embedding_)
    assert np.array_equal(default.predict_proba(rows), heavy_tailed.predict_proba(rows))


def test_a_line_rises_with_the_items_numbers_whichever_end_is_farther_out():
    queries = designs.balanced_random(12, 600, 0)
    for exponent in (0.5, 1, 2):
        rows, _ = simulation.answer_queries(np.linspace(0, 1, 12)[:, None] ** exponent, queries)
        line = TSTE(1, random_state=0).fit(rows).embedding_[:, 0]
        assert line[0] < 0 < line[-1]
