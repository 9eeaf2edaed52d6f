import numpy as np
import pandas as pd
import pytest

import tercet
from embedding import designs, simulation
from tercet.figures.colours import colour_labels
from tercet.figures.marks import Marks
from tercet.reports.labels import LabelledMap

NAMES = [f"n{number}" for number in range(12)]
TRUTH = np.random.default_rng(0).normal(size=(12, 2)) * [3, 1]


def answer(points):
    rows, _ = simulation.answer_queries(points, designs.balanced_random(len(points), 400, 0))
    return pd.DataFrame(np.take(NAMES, rows), columns=["target", "closer", "farther"])


@pytest.mark.parametrize(("n_axes", "sign"), [(1, 1), (1, -1), (2, -1)])
def test_every_table_runs_the_way_of_the_map(n_axes, sign):
    answers = answer(TRUTH[:, :n_axes])
    labels = pd.DataFrame({"size": sign * TRUTH[:, 0]}, pd.Index(NAMES, name="name"))
    coordinates = tercet.fit(answers, dimensions=n_axes, regions=False).coordinates
    compared = tercet.compare(answers, labels=labels, dimensions=n_axes)
    pd.testing.assert_frame_equal(compared.table("strips")[coordinates.columns], coordinates)
    slope = compared.table("directions").x1.item()
    assert np.sign(slope) == np.sign(coordinates.x1.corr(labels["size"]))
    if n_axes == 1:
        assert compared.table("scale").position.tolist() == coordinates.x1.tolist()


def test_letter_case_and_spacing_make_no_new_category():
    clean = ["Team sports" if x > 0 else "Music" for x in TRUTH[:, 0]]
    typed = clean.copy()
    typed[clean.index("Music")], typed[clean.index("Team sports")] = "music", "team  Sports"
    as_typed, as_clean = (LabelledMap("map", NAMES, TRUTH, {"topic": values}) for values in (typed, clean))
    assert [one.category for one in as_typed.facts.categories] == ["Music", "Team sports"]
    assert as_typed.facts == as_clean.facts
    assert colour_labels(typed) == colour_labels(clean)
    assert "“music” as “Music”" in next(as_typed.list_cautions())
    assert not list(as_clean.list_cautions())


@pytest.mark.parametrize("n_axes", [1, 2])
def test_items_that_only_features_placed_are_marked_and_change_no_statistic(n_axes):
    points = TRUTH[:, :n_axes]
    labels = {"size": [str(x) for x in TRUTH[:, 0]], "kind": ["a" if x > 0 else "b" for x in TRUTH[:, 0]]}
    judged = LabelledMap("map", NAMES, points, labels)
    # At both ends of every axis, and with labels that contradict their places.
    names, every = [*NAMES, "new1", "new2"], np.vstack([points, np.full((2, n_axes), [[-50], [50]])])
    more = {"size": [*labels["size"], "40", "-40"], "kind": [*labels["kind"], "a", "b"]}
    mixed = LabelledMap("map", names, every, more, predicted=[False] * 12 + [True] * 2)
    assert mixed.facts == judged.facts
    findings = {finding.name: finding for finding in mixed.list_findings()}
    assert [one.sentence for one in findings.values()] == [one.sentence for one in judged.list_findings()]
    assert "leave out 2 items that nobody has judged" in next(mixed.list_cautions())
    assert "leaving out 2 unjudged items" in findings["directions"].methods
    first = findings["scale" if n_axes == 1 else "directions"]
    assert "not judged" in " ".join(first.plot(Marks(names)).to_figure("double").axes[0].get_xlabel().split())
    lines = b"".join(findings["strips"].table.write()).decode().splitlines()
    assert [line.split(",")[-1] for line in lines] == ["predicted", *["false"] * 12, "true", "true"]


def test_the_methods_text_does_not_say_that_anyone_looked_at_the_axes():
    labels = pd.DataFrame({"size": TRUTH[:, 0]}, pd.Index(NAMES, name="name"))
    text = tercet.compare(answer(TRUTH), labels=labels).report["methods_text"]
    assert "We regressed each numeric label" in text
    assert "looked" not in text
    assert "name the axes" not in text


def test_a_flat_axis_does_not_turn_a_labels_direction():
    sizes = [str(x) for x in TRUTH[:, 0] + 0.1 * TRUTH[:, 1]]
    [found] = LabelledMap("map", NAMES, TRUTH * [1, 1e-4], {"size": sizes}).facts.directions
    assert found.direction == pytest.approx([1, 0], abs=0.01)
