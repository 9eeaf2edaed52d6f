"""A result is out of date, and changes, only when its own answers do."""

import pytest

from crowd.analysis.execution import execute_run
from crowd.analysis.runs import find_latest_runs
from crowd.models import Study
from tests.people import Volunteer, judge_by_id, route

pytestmark = pytest.mark.django_db(transaction=True)


def list_stale(researcher, study):
    runs = find_latest_runs(study, ["tspte", "tste"], status="done")
    return [run.condition.name for run in runs if researcher.get(f"/api/v1/runs/{run.pk}/").json()["out_of_date"]]


def run_all(researcher, study, method):
    """Carry out one method of the standard set, and drop the rest."""
    for run in researcher.post(route(study, "runs/standard/")).json():
        if run["method"] == method:
            execute_run(run["id"], "worker")
    study.runs.filter(status="queued").delete()
    return find_latest_runs(Study.objects.get(pk=study.pk), [method])


@pytest.fixture
def study(researcher):
    conditions = [{"name": "shape"}, {"name": "colour"}]
    study = researcher.launch(8, n_queries=80, trials_per_annotator=80, conditions=conditions)
    study.people = [Volunteer(study, condition=name).finish(judge_by_id) for name in ("shape", "colour", "colour")]
    return study


@pytest.mark.parametrize("change", ["exclusion", "answer", "withdrawal"])
def test_a_change_in_one_condition_leaves_the_others_result_as_it_was(researcher, study, change):
    shape, colour = run_all(researcher, study, "tspte")
    if change == "exclusion":
        researcher.patch(route(study, "annotators/3/"), {"override": "exclude"})
    elif change == "answer":
        Volunteer(study, condition="colour").answer()
    else:
        study.people[2].withdraw()
    assert list_stale(researcher, study) == ["colour"]
    shape_again, colour_again = run_all(researcher, study, "tspte")
    assert (shape_again.seed, shape_again.summary) == (shape.seed, shape.summary)
    assert (colour_again.seed, list_stale(researcher, study)) == (colour.seed, [])


def test_an_imported_annotator_counts_in_each_condition_that_they_answered_in(researcher):
    rows = [
        f"i{a},i{a + 1},i{b},{person},{condition}"
        for person, condition in [("p", "one"), ("q", "one"), ("p", "two"), ("q", "two"), ("p", "three")]
        for a in range(5)
        for b in range(a + 2, 8)
    ]
    study = researcher.import_table("\n".join(["target,closer,farther,annotator,condition", *rows]))
    for condition in study.conditions.all():
        researcher.carry_out(study, "tste", condition=condition.name)
    number = study.annotators.get(external_id="q").number
    researcher.patch(route(study, f"annotators/{number}/"), {"override": "exclude"})
    assert sorted(list_stale(researcher, study)) == ["one", "two"]


def test_a_run_keeps_the_seed_of_the_map_on_show_unless_it_is_given_another(researcher, study):
    def start(method, condition, **more):
        return researcher.post(route(study, "runs/"), {"method": method, "condition": condition, **more}).json()["seed"]

    assert [start("auto", "shape", seed=5), start("auto", "colour", seed=6), start("soe", "shape", seed=7)] == [
        5,
        6,
        7,
    ]
    assert [start("ckl", "shape"), start("trust", "colour")] == [5, 6]


def test_every_map_that_was_fitted_can_be_chosen_again(researcher, site, study):
    def fit(dimensions):
        return researcher.carry_out(study, condition="colour", dimensions=dimensions)["id"]

    solid, line = fit(3), fit(1)
    history = site.get(f"/studies/{study.slug}/results/advanced/history/").text
    for run, n_axes in [(solid, 3), (line, 1)]:
        assert f'href="/runs/{run}/"' in history
        assert f"results/dimensions/?run={run}" in site.get(f"/runs/{run}/").text
        context = site.get(f"/studies/{study.slug}/results/dimensions/?run={run}").context
        assert (context["condition"].name, len(context["axes"])) == ("colour", n_axes)


def test_every_item_that_a_model_lacks_is_named(researcher, site):
    study = researcher.launch(20)
    rows = "".join(f"{number}.png,{number / 7},{number % 3 / 7}\n" for number in range(6))
    model = researcher.send_table(study, "models/", f"name,a,b\n{rows}").json()
    url = f"/studies/{study.slug}/results/models/"
    assert "See the 14 that it lacks" in site.get(url).text
    assert site.get(f"{url}?missing={model['id']}").context["missing"] == [f"{number}.png" for number in range(6, 20)]
