import numpy as np
import pytest
from scipy.spatial.distance import pdist

from embedding import TSPTE, AnnotatorReliability, designs, simulation

TRUTH = np.random.default_rng(0).normal(size=(20, 2))


def ask(*habits, n_each=200):
    rng = np.random.default_rng(0)
    answers = [
        simulation.answer_queries(
            TRUTH, designs.balanced_random(20, n_each, rng), **{"noise": 0.1, "slider": True} | own, random_state=rng
        )
        for own in habits
    ]
    return *map(np.concatenate, zip(*answers, strict=True)), np.arange(len(habits)).repeat(n_each)


def fit(triplets, confidence, people):
    return AnnotatorReliability(random_state=0).fit(triplets, confidence, annotators=people)


def test_boldness_and_reliability_are_told_apart():
    model = fit(*ask({"boldness": 0.5}, {}, {"boldness": 2}, {"noise": 0.3}, {"guessing": 1}))
    assert model.boldness_[:3] / model.boldness_[1] == pytest.approx([0.5, 1, 2], rel=0.15)
    assert model.reliability_[:3] == pytest.approx([0.9] * 3, abs=0.05)
    assert model.reliability_[4] < 0.25 < model.reliability_[3] < 0.75


def test_the_sliders_end_means_at_least_this_sure():
    triplets, confidence, people = ask(*[{"boldness": 4, "noise": 0.05}] * 8)
    assert (confidence == 1).mean() > 0.5
    ours, plain = (
        1 - np.corrcoef(pdist(model.embedding_), pdist(TRUTH))[0, 1]
        for model in (fit(triplets, confidence, people), TSPTE(random_state=0).fit(triplets, confidence))
    )
    assert ours < plain / 2


@pytest.mark.parametrize("position", [0.5, 0.6, 1.0])
def test_someone_who_never_moves_the_slider_elsewhere_is_unreliable(position):
    triplets, confidence, people = ask({}, {}, {}, {"guessing": 1})
    model = fit(triplets, np.where(people == 3, position, confidence), people)
    assert model.reliability_[3] < model.reliability_[:3].min() / 2


def test_plain_choices_give_reliability_but_no_boldness():
    triplets, _, people = ask({}, {}, {}, {"guessing": 1})
    model = fit(triplets, None, np.array(["a", "b", "c", "d"])[people])
    assert np.isnan(model.boldness_).all()
    assert model.reliability_[3] < model.reliability_[:3].min() / 2
    guesser, stranger = (np.abs(model.predict_proba(triplets, [name] * 800) - 0.5).mean() for name in "dz")
    assert guesser < stranger / 2
