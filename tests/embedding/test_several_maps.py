import numpy as np
import pytest

from benchmarks.inputs import match_maps
from benchmarks.map_counts import CROWDS
from benchmarks.viewpoints import Viewpoint, ask_each
from embedding import MVTE, AnnotatorMixture, designs, multiview, selection, simulation
from tercet.tasks import CHOICE, ODD_ONE_OUT, SLIDER

TRUTH = np.random.default_rng(0).normal(size=(2, 40, 2))
SHARES = np.array([[1, 0], [0.8, 0.2], [0.5, 0.5], [0.1, 0.9]])
QUERIES = designs.balanced_random(40, 8_000, 0)
TRIPLETS, IDS = simulation.answer_by_preference(TRUTH, QUERIES, SHARES, error_rate=0.02, random_state=0)


@pytest.mark.parametrize("heavy_tailed", [True, False])
def test_mvte_finds_two_hidden_maps_and_who_goes_by_which(heavy_tailed):
    maps = MVTE(heavy_tailed=heavy_tailed, random_state=0).fit(TRIPLETS).embeddings_
    order, agreement = match_maps(maps, TRUTH, TRIPLETS)
    assert min(agreement) > 0.88
    assert multiview.annotator_preferences(maps, TRIPLETS, IDS)[:, order] == pytest.approx(SHARES, abs=0.08)


def test_the_mixture_learns_maps_and_preferences_under_any_ids():
    names = np.array(["zoe", "ann", "max", "bo"])[IDS]
    model = AnnotatorMixture(random_state=0).fit(TRIPLETS, annotators=names)
    order, agreement = match_maps(model.embeddings_, TRUTH, TRIPLETS)
    assert min(agreement) > 0.93
    assert model.annotators_.tolist() == ["ann", "bo", "max", "zoe"]
    assert model.preferences_[:, order] == pytest.approx(SHARES[[1, 3, 2, 0]], abs=0.05)
    assert model.score(TRIPLETS, annotators=names) > model.score(TRIPLETS) + 0.05
    assert model.predict_proba(TRIPLETS[:3], ["stranger"] * 3) == pytest.approx(model.predict_proba(TRIPLETS[:3]))


def test_the_mixture_uses_confidence_where_it_is_given():
    ids = np.arange(800) % 2
    answers = [
        simulation.answer_queries(view, QUERIES[:800], noise=0.05, slider=True, random_state=0) for view in TRUTH
    ]
    triplets, confidence = (
        np.where(ids[:, None], answers[0][0], answers[1][0]),
        np.where(ids, answers[0][1], answers[1][1]),
    )
    agreement = []
    for n_given in (0, 400, 800):
        given = np.where(np.arange(800) < n_given, confidence, np.nan)
        maps = AnnotatorMixture(random_state=0).fit(triplets, given, annotators=ids).embeddings_
        agreement.append(np.mean(match_maps(maps, TRUTH, triplets)[1]))
    assert agreement == sorted(agreement)
    assert agreement[2] > max(0.93, agreement[0] + 0.03)


def test_a_missing_annotator_is_named():
    with pytest.raises(ValueError, match="row 1 of annotators"):
        AnnotatorMixture().fit(TRIPLETS[:2], annotators=["a", None])


@pytest.mark.parametrize("n_maps", [1, 2])
def test_the_true_number_of_maps_is_chosen(n_maps):
    triplets, _ = simulation.answer_by_preference(
        TRUTH[:n_maps, :20], designs.balanced_random(20, 2_500, 0), error_rate=0.05, random_state=0
    )
    assert selection.choose_n_maps(triplets, candidates=[3, 1, 2], random_state=0).best == n_maps


@pytest.mark.parametrize(
    ("crowd", "task", "expected"),
    [
        ("8 alike, 3-D", CHOICE, (1, 3, 0)),
        ("8 alike, 4-D", SLIDER, (1, 4, 0)),
        ("7 alike and a guesser", ODD_ONE_OUT, (1, None, 0)),
        ("4 precise and 4 noisy", CHOICE, (1, None, 0)),
        ("7 alike and 1 odd", CHOICE, (1, None, 1)),
        ("7 alike and 1 odd with half of the answers", CHOICE, (1, None, 1)),
        ("6 and 2", ODD_ONE_OUT, (2, None, 0)),
        ("4 and 4, 3-D", SLIDER, (2, None, 0)),
    ],
)
@pytest.mark.slow
def test_a_second_map_must_beat_more_dimensions_more_noise_and_one_odd_person(crowd, task, expected):
    rng, shares = np.random.default_rng(0), []
    triplets, confidence, _, ids = ask_each(task, CROWDS[crowd].draw(rng), rng).to_choices().to_triplets()
    choice = selection.choose_n_maps(
        triplets, confidence, annotators=ids, candidates=[1, 2], callback=shares.append, random_state=0
    )
    assert (choice.best, choice.better_dimensions, choice.n_odd_annotators) == expected
    assert (shares == sorted(shares), shares[-1]) == (True, 1)


def ask_two_groups(n_axes, n_answers):
    rng = np.random.default_rng(0)
    people = [Viewpoint(points, n_answers) for points in rng.normal(size=(2, 30, n_axes))]
    return ask_each(CHOICE, people, rng), ask_each(CHOICE, people, rng)


@pytest.mark.parametrize("estimator", [AnnotatorMixture, MVTE])
def test_dimensions_that_the_answers_do_not_support_change_nothing(estimator):
    answers, _ = ask_two_groups(2, 1_000)
    flat, wide = (estimator(2, size, random_state=0).fit(answers.rows) for size in (2, 10))
    assert np.array_equal(wide.embeddings_, np.pad(flat.embeddings_, [(0, 0), (0, 0), (0, 8)]))
    assert wide.predict_proba(answers.rows) == pytest.approx(flat.predict_proba(answers.rows))


def test_the_mixture_uses_dimensions_that_are_real():
    train, test = ask_two_groups(4, 2_000)
    flat, wide = (AnnotatorMixture(2, d, random_state=0).fit(train.rows, annotators=train.annotators) for d in (2, 10))
    assert wide.embeddings_.any(axis=1).sum(axis=1).tolist() == [4, 4]
    assert wide.score(test.rows, annotators=test.annotators) > flat.score(test.rows, annotators=test.annotators) + 0.03


@pytest.mark.parametrize("estimator", [AnnotatorMixture, MVTE])
def test_too_few_answers_to_test_dimensions_get_two(estimator):
    maps = estimator(2, 3, random_state=0).fit([[0, 1, 2], [1, 0, 2]]).embeddings_
    assert (maps.shape, maps[..., 2].any()) == ((2, 3, 3), False)


def test_the_mixture_learns_who_guesses():
    rng = np.random.default_rng(0)
    answers = ask_each(CHOICE, CROWDS["7 alike and a guesser"].draw(rng), rng)
    model = AnnotatorMixture(1, random_state=0).fit(answers.rows, annotators=answers.annotators)
    guesser, careful = (np.abs(model.predict_proba(answers.rows, [person] * len(answers)) - 0.5) for person in (0, 1))
    assert guesser.max() < 0.1
    assert careful.mean() > 0.3


@pytest.mark.parametrize("n_axes", [1, 3])
@pytest.mark.parametrize("has_confidence", [True, False])
def test_the_true_number_of_dimensions_is_chosen(n_axes, has_confidence):
    truth = np.random.default_rng(0).normal(size=(40, n_axes))
    triplets, confidence = simulation.answer_queries(truth, QUERIES[:3_000], noise=0.1, slider=True, random_state=0)
    assert selection.choose_dimensions(triplets, confidence if has_confidence else None, random_state=0).best == n_axes


def test_indicators_and_difficulty_follow_the_ratios():
    maps = [[[0], [1], [3], [3.1]], [[0], [2], [4], [1]]]
    triplets = [[0, 1, 2], [0, 2, 1], [0, 1, 3], [0, 2, 3]]
    assert multiview.indicators(maps, triplets) == pytest.approx(np.array([[0.6, 0.4], [0.5, 0.5], [1, 0], [1, 0]]))
    assert multiview.query_difficulty(maps, triplets).tolist() == ["easy", "easy", "hard", "easy"]
    assert multiview.query_difficulty(maps, triplets, strong_ratio=5).tolist() == ["ambiguous"] * 4
    preferences = multiview.annotator_preferences(maps, triplets, ["a", "a", "b", "b"])
    assert np.array_equal(preferences, [[np.nan, np.nan], [1, 0]], equal_nan=True)


def test_item_consistency_is_the_mean_overlap_of_neighbourhoods():
    maps = np.random.default_rng(0).normal(size=(2, 9, 2))
    first, second = (np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1:] for points in maps)
    expected = [
        np.mean([len({*a[:k]} & {*b[:k]}) / k for k in range(1, 9)]) for a, b in zip(first, second, strict=True)
    ]
    assert multiview.item_consistency(maps) == pytest.approx(expected)


def test_the_item_that_moves_between_maps_is_the_most_ambiguous():
    line = np.arange(30.0)[:, None] ** 1.1
    moved = line.copy()
    moved[2] = 100
    assert multiview.item_consistency([line, moved, line]).argmin() == 2


def test_starts_end_once_they_agree_on_the_true_maps():
    few, many = (AnnotatorMixture(n_init=n, random_state=0).fit(TRIPLETS, annotators=IDS) for n in (10, 1_000))
    assert many.n_iter_ == few.n_iter_
    assert min(match_maps(many.embeddings_, TRUTH, TRIPLETS)[1]) > 0.93
