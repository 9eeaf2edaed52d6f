import numpy as np
import pytest

from benchmarks.crowds import write_table
from benchmarks.viewpoints import Viewpoint, ask_each
from embedding import designs, simulation
from tercet.tasks import CHOICE
from tests.files import parse_csv
from tests.people import Volunteer, route

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.mostly_fits]


def test_two_kinds_of_people_give_two_maps_and_their_preferences(researcher, site):
    maps, kinds = np.random.default_rng(0).normal(size=(2, 15, 2)), np.eye(2)[[0, 1] * 3]
    rows, people = simulation.answer_by_preference(maps, designs.balanced_random(15, 1200, 0), kinds, random_state=0)
    lines = [f"{a},{b},{c},p{person}" for (a, b, c), person in zip(rows, people, strict=True)]
    study = researcher.import_table("\n".join(["target,closer,farther,annotator", *lines]))
    run = researcher.carry_out(study, "mixture", seed=0)
    shares = parse_csv(researcher.get(f"/api/v1/runs/{run['id']}/preferences.csv").getvalue())
    assert run["summary"]["n_maps"] == 2
    assert [round(float(row["map1"])) for row in shares] in ([0, 1] * 3, [1, 0] * 3)
    assert "The answers support 2 maps." in site.get(f"/studies/{study.slug}/results/ways/").text


def test_alike_people_in_three_dimensions_are_one_way_of_comparing(researcher, site):
    rng = np.random.default_rng(0)
    study = researcher.import_table(write_table(ask_each(CHOICE, [Viewpoint(rng.normal(size=(15, 3)), 500)] * 4, rng)))
    summary, page = researcher.carry_out(study, "mixture", seed=0)["summary"], f"/studies/{study.slug}/results/ways/"
    finding = (
        "These answers show no second way of comparing. "
        "One map with more dimensions explains them; it predicts best with 3."
    )
    assert (summary["n_maps"], summary["evidence"]["finding"]) == (1, finding)
    assert finding in site.get(page).text


def test_the_page_and_the_methods_text_say_how_many_dimensions_were_used(researcher, site):
    rng = np.random.default_rng(0)
    people = [Viewpoint(points, 400) for points in rng.normal(size=(2, 15, 2))]
    study = researcher.import_table(write_table(ask_each(CHOICE, people, rng)))
    assert researcher.carry_out(study, "mixture", maps=2, dimensions=6, seed=0)["summary"]["n_used_dimensions"] == 2
    assert "Only 2 of the 6 dimensions helped" in site.get(f"/studies/{study.slug}/results/ways/").text
    researcher.report(study, "mixture")
    assert "using only the 2 dimensions that helped" in site.get(f"/studies/{study.slug}/export/").text


def test_a_spanning_tree_study_determines_every_pair(researcher):
    study = researcher.launch(6, design="tree", answers_per_query=1)
    assert study.collection.n_queries == 14

    def judge_by_ratio(trial):
        left, right = (abs(trial[side]["id"] - trial["target"]["id"]) for side in ("left", "right"))
        return int(np.sign(left - right)) * round(5 - 5 * min(left, right) / max(left, right))

    Volunteer(study).finish(judge_by_ratio)
    run = researcher.carry_out(study, "distances", estimator="tree")
    assert (run["summary"]["n_known_pairs"], run["summary"]["n_pairs"]) == (15, 15)
    rows = parse_csv(researcher.get(f"/api/v1/runs/{run['id']}/distances.csv").getvalue())
    found = np.array([[float(row[f"{other}.png"]) for other in range(6)] for row in rows])
    assert np.corrcoef(found.ravel(), abs(np.arange(6)[:, None] - np.arange(6)).ravel())[0, 1] > 0.9
    assert researcher.get(route(study, "progress/")).json()["n_full_queries"] == 14
