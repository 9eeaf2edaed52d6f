"""The analyses of rankings, selections, ratings and arrangements."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import tercet
from benchmarks import order_coverage, order_targets
from benchmarks.order_crowds import ORDER_TASKS, Person, ask
from tercet.judgements import Judgements
from tests.requirements import SHARED_DATA, require_data

TRUTH = np.random.default_rng(0).normal(size=(16, 2))
CAREFUL = [Person(TRUTH)] * 10
each_task = pytest.mark.parametrize("name", ORDER_TASKS)


def simulate(name, people=CAREFUL, seed=0):
    n_each = order_coverage.TRIALS[name]
    return tercet.read(ask(ORDER_TASKS[name], 16, people, n_each, np.random.default_rng(seed), 3).to_frame(), task=name)


@each_task
def test_the_recommended_map_recovers_the_truth_and_counts_screens(name, tmp_path):
    answers = simulate(name)
    result = tercet.fit(answers)
    report = result.report
    assert np.corrcoef(pdist(result.coordinates), pdist(TRUTH))[0, 1] > 0.95
    assert (report["task"], report["n_fitted"], report["dimensions"]["n_supported"]) == (name, len(answers), 2)
    assert report["held_out"]["chance"] == 0.5 < 0.7 < report["held_out"]["interval"][0]
    assert report["ceiling"]["low"] - 0.05 < report["ceiling"]["accuracy"] < report["ceiling"]["high"] + 0.05
    assert answers.task.likelihood in report["methods_text"]
    result.save(tmp_path)
    assert repr(tercet.load(tmp_path)) == repr(result)


@each_task
def test_guesses_support_nothing(name):
    report = tercet.fit(simulate(name, [Person(None)] * 10)).report
    low, high = report["held_out"]["interval"]
    assert (low < 0.5 < high, report["dimensions"]["n_supported"]) == (True, 0)


@each_task
def test_models_and_answers_to_another_task_are_scored(name):
    other = simulate("rank" if name != "rank" else "arrangement", seed=1)
    named = pd.Index(list(map(str, range(16))), name="name")
    tables = {"true": pd.DataFrame(TRUTH, named), "unrelated": pd.DataFrame(np.roll(TRUTH, 5, axis=0), named)}
    report = tercet.compare(simulate(name), tables | {"other task": other.to_frame()}).report
    scores = {model: facts["accuracy"] for model, facts in report["models"].items()}
    assert scores["unrelated"] < 0.6 < report["ceiling"][0] < scores["true"] < scores["other task"] + 0.02
    assert report["models"]["other task"]["rank_correlation"] > 0.75


def test_the_accuracy_of_ratings_is_the_share_of_each_persons_comparisons():
    frame = pd.DataFrame({"item1": list("aaaaa"), "item2": list("bcdef"), "similarity": [7, 5, 5, 2, 1]})
    judged = Judgements.of(tercet.read(frame))
    # Of nine comparisons, the last two pairs are the wrong way round, and the first two tie.
    assert judged.score(np.array([1.0, 1, 2, 4, 3])).mean() == pytest.approx(7.5 / 9)


def test_other_methods_fit_rankings_and_refuse_numbers():
    assert tercet.fit(simulate("rank"), "tste").report["held_out"]["accuracy"] > 0.8
    with pytest.raises(tercet.Refusal, match="ratings are numbers"):
        tercet.fit(simulate("rating"), "tste")
    with pytest.raises(tercet.Refusal, match="every pair the same value"):
        tercet.fit(simulate("rating").to_frame().assign(similarity=3))


def test_rsatoolbox_loads_the_matrices(tmp_path):
    from rsatoolbox.rdm import compare, load_rdm

    names, (first, second) = np.array([f"é{number}" for number in range(16)]), np.triu_indices(16, 1)
    frame = pd.concat(
        pd.DataFrame({"item1": names[second], "item2": names[first], "similarity": 9 - pdist(points)}).assign(
            annotator=person, condition=condition
        )
        for person, condition, points in [("p", "both", TRUTH), ("q", "both", TRUTH), ("p", "x", TRUTH * [1, 0.1])]
    )
    tercet.save_rdms(frame[1:], tmp_path)
    maps, own = (load_rdm(str(tmp_path / name)) for name in ("rdms.h5", "rdms-annotators.h5"))
    assert list(maps.pattern_descriptors["item"]) == names.tolist()
    assert (list(own.rdm_descriptors["annotator"]), list(maps.rdm_descriptors["condition"])) == (
        list("pqp"),
        ["both", "x"],
    )
    assert np.argwhere(np.isnan(own.dissimilarities)).tolist() == [[0, 0]]
    assert np.ptp(own[1].dissimilarities[0] - pdist(TRUTH)) < 1e-9
    assert np.corrcoef(squareform(maps.get_matrices()[0]), pdist(TRUTH))[0, 1] > 0.99
    assert compare(maps[1], own[2], "corr")[0, 0] > 0.99


@pytest.mark.slow
@each_task
def test_trust_groups_and_the_annotator_check(name):
    assert tercet.trust(simulate(name)).report["held_out"]["verdict"] == "above_chance"
    answers = simulate(name, [*[Person(TRUTH)] * 6, *[Person(TRUTH * [1, 0.3])] * 6])
    groups = tercet.compare(answers, by={f"p{number}": number // 6 for number in range(12)}).report["groups"]
    assert groups["p_value"] < 0.05
    careful, different, guessers = order_coverage.flag(name, 0)
    assert (careful, different, guessers > 0) == (0, 0, True)


@pytest.mark.slow
@each_task
def test_intervals_cover(name):
    of_accuracy, of_distances = np.mean([order_coverage.cover(name, 12, 0.3, seed) for seed in range(4)], axis=0)
    assert (of_accuracy >= 0.75, 0.85 < of_distances < 0.995) == (True, True)


@pytest.mark.slow
def test_real_answers_give_maps_as_good_as_the_plain_means():
    for name, least in [("shapecolor-ratings.csv", 0.792), ("shapecolor-arrangements.csv", 0.780)]:
        assert order_targets.predict_triplets(tercet.read(require_data(name)), SHARED_DATA, 0)[0] >= least
    of_map, direct = order_targets.correlate_with_meadows(SHARED_DATA)
    assert (of_map > 0.85, direct > 0.97) == (True, True)
