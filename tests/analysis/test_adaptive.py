import json
from collections import Counter

import numpy as np
import pytest
from django.db import connection

from crowd.analysis.execution import execute_run
from crowd.analysis.query_queue import choose_next_queries, store_next_queries
from crowd.analysis.runs import refresh_map
from crowd.analysis.triplets import load_triplets
from crowd.models import Query, Study, Trial
from crowd.models.packing import pack_integers
from embedding import BayesianMap, designs
from embedding.designs import min_answers_to_adapt
from tercet.analyses.next_queries import fit_every_item
from tests.choosers import Chooser, each_task
from tests.commands import run_command
from tests.people import Volunteer, judge_by_id, list_item_ids, list_places, route

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("_few_draws"), pytest.mark.mostly_fits]


@pytest.fixture(autouse=True)
def adapt_early(monkeypatch):
    """So that one person's answers are enough for a queue."""
    monkeypatch.setattr(designs, "min_answers_to_adapt", lambda n_items: n_items)


@pytest.fixture
def study(researcher):
    return researcher.launch(14, design="adaptive", n_queries=420, trials_per_annotator=60)


def list_asked():
    return list(Trial.objects.order_by("id").values_list("query", "query__items", "query__sampler"))


def choose_queue(study):
    estimate = fit_every_item(load_triplets(study), {"random_state": 0, "n_draws": 20}, lambda _: None)
    return choose_next_queries(study.conditions.get(), estimate, 0)


def list_waiting(study):
    return list(study.queries.filter(sampler="adaptive").order_by("id").values_list("items", flat=True))


def test_without_workers_the_study_fills_with_random_queries(researcher, study):
    for _ in range(7):
        Volunteer(study).finish(judge_by_id)
    answers = researcher.download(study, "answers.csv")
    assert Counter(row["sampler"] for row in answers) == {"random": 42, "fallback": 378}
    assert Volunteer(study).state["ending"] == "full"


def test_the_first_200_answers_are_to_random_queries(researcher, study, refresh, monkeypatch):
    monkeypatch.setattr(designs, "min_answers_to_adapt", min_answers_to_adapt)
    for _ in range(5):
        Volunteer(study).finish(judge_by_id)
        assert refresh(study).status == "done"
    samplers = Counter(row["sampler"] for row in researcher.download(study, "answers.csv"))
    assert samplers == {"random": 30, "fallback": 216, "adaptive": 54}


def test_with_workers_it_asks_close_calls_once_each_and_keeps_a_balanced_random_share(researcher, study, refresh):
    for _ in range(7):
        Volunteer(study).finish(judge_by_id)
        assert refresh(study).status == "done"
    answers = researcher.download(study, "answers.csv")
    assert Counter(row["sampler"] for row in answers) == {"random": 42, "fallback": 54, "adaptive": 324}
    assert len({(row["target"], *sorted([row["left"], row["right"]])) for row in answers}) == 420
    targets = [row["target"] for row in answers if row["sampler"] == "random"]
    assert [len(set(targets[start : start + 14])) for start in (0, 14, 28)] == [14] * 3
    is_tie, is_adaptive = np.array([(row["slider"] == "0", row["sampler"] == "adaptive") for row in answers]).T
    assert is_tie[is_adaptive].mean() > 1.5 * is_tie[~is_adaptive].mean()
    assert researcher.get(route(study, "progress/")).json()["n_adaptive"] == 324
    assert (
        "96 of the answers were to queries drawn at random"
        in researcher.get(route(study, "methods.txt")).getvalue().decode()
    )


@each_task
def test_the_button_tasks_get_adaptive_queries_in_each_condition(researcher, wait, task):
    fields = {"n_queries": 240, "trials_per_annotator": 60, "conditions": [{"name": "shape"}, {"name": "colour"}]}
    study = researcher.launch(14, design="adaptive", task=task, n_shared_queries=5, **fields)
    for _ in range(4):
        Chooser(study).finish(), Chooser(study).finish()
        wait(minutes=1)
        refresh_map(study_id=study.pk)
        for run in study.runs.filter(status="queued"):
            execute_run(run.pk, "worker")
    for condition in study.conditions.all():
        asked = study.task_spec.list_queries(np.array(list_item_ids(condition.answers.all())))
        assert (len(asked), len(np.unique(asked, axis=0))) == (260, 245)
        assert condition.answers.filter(query__sampler="adaptive").count() == 162
    assert "during the study by the expected regret" in researcher.get(route(study, "methods.txt")).getvalue().decode()


def test_the_methods_name_each_rule_that_chose_queries(researcher, study, refresh):
    Study.objects.filter(pk=study.pk).update(query_rules=["by a committee"])
    for _ in range(3):
        Volunteer(study).finish(judge_by_id)
        refresh(study)
    methods = researcher.get(route(study, "methods.txt")).getvalue().decode()
    assert "chosen during the study by a committee, and later by the expected regret" in methods
    assert methods.count("and later") == 1


def test_a_refresh_samples_one_posterior_of_all_answers(study, refresh, monkeypatch):
    sizes, fit = [], BayesianMap.fit_choices

    def count_and_fit(model, choices):
        sizes.append(len(choices.rows))
        return fit(model, choices)

    monkeypatch.setattr(BayesianMap, "fit_choices", count_and_fit)
    for _ in range(2):
        Volunteer(study).finish(judge_by_id)
    assert refresh(study).result.forecast
    assert list_waiting(study)
    # The other fit is for the held-out accuracy.
    assert [size == 120 for size in sizes] == [True, False]


def test_accuracy_is_tested_only_on_random_queries(researcher, study, refresh):
    for _ in range(2):
        Volunteer(study).finish(judge_by_id)
    refresh(study)

    def reverse_adaptive(trial):
        return judge_by_id(trial) * (-1 if Trial.objects.get(pk=trial["id"]).query.sampler == "adaptive" else 1)

    Volunteer(study).finish(reverse_adaptive)
    train, test = load_triplets(study).hold_out(0)
    assert test.is_random.all()
    assert not train.is_random.all()
    assert not set(map(frozenset, train.rows.tolist())) & set(map(frozenset, test.rows.tolist()))
    data = load_triplets(study, single=True)
    n_random = len({(row[0], frozenset(row[1:])) for row in data.rows[data.is_random & data.is_decided].tolist()})
    assert researcher.carry_out(study, "trust")["summary"]["held_out"]["n_queries"] == n_random


@pytest.mark.parametrize(
    ("name", "answers"), [("triplets.csv", "medians"), ("single_answers.csv", "single"), ("answers.csv", "single")]
)
def test_a_download_says_which_rows_are_a_fair_test(researcher, study, refresh, tmp_path, name, answers):
    for _ in range(5):
        Volunteer(study).finish(judge_by_id)
        refresh(study)
    (path := tmp_path / name).write_bytes(researcher.get(route(study, name)).getvalue())
    assert Counter(row["sampler"] for row in researcher.download(study, name))["adaptive"] == 216
    run_command("fit", path, "--method", "tspte", "--seed", 3, "--out", tmp_path / "out")
    run = researcher.carry_out(study, "tspte", seed=3, answers=answers)
    assert json.loads((tmp_path / "out" / "report.json").read_text())["held_out"] == run["summary"]["held_out"]


def test_a_query_that_anyone_was_given_never_changes(researcher, refresh, wait):
    study = researcher.launch(14, calibrated=True, design="adaptive", n_queries=420, trials_per_annotator=60)
    Volunteer(study).calibrate().finish(judge_by_id)
    away = Volunteer(study).calibrate()
    wait(minutes=11)
    Volunteer(study).calibrate(11).finish()
    before = list_asked()
    refresh(study)
    assert list_asked() == before
    assert away.finish(judge_by_id).state["progress"]["answered"] == 71


def test_trials_given_out_while_queries_are_chosen_are_not_asked_again(study):
    Volunteer(study).finish(judge_by_id)
    queue = choose_queue(study)
    Volunteer(study).finish(judge_by_id)
    before = list_asked()
    store_next_queries(study.conditions.get(), queue)
    assert list_asked() == before
    assert list_places(study) == [0] * 300 + [1] * 120
    given = set(study.queries.filter(quota_used=1).values_list("items", flat=True))
    assert list_waiting(study) == [key for key in queue if key not in given][:270]


def test_trials_are_given_out_between_the_parts_of_a_queue(study, monkeypatch):
    Volunteer(study).finish(judge_by_id)
    queue, asked = choose_queue(study), []

    def collect_in_the_pause():
        assert not connection.in_atomic_block
        Volunteer(study).finish(judge_by_id)
        asked[:] = list_asked()

    monkeypatch.setattr("crowd.studies.staging.pause", collect_in_the_pause)
    store_next_queries(study.conditions.get(), queue)
    assert list_asked() == asked
    assert list_places(study) == [0] * 180 + [1] * 240
    assert list_waiting(study) == queue


def test_a_queue_for_a_deleted_study_is_dropped(study):
    Volunteer(study).finish(judge_by_id)
    condition, queue = study.conditions.get(), choose_queue(study)
    Study.objects.filter(pk=study.pk).delete()
    store_next_queries(condition, queue)
    assert not Query.objects.exists()


def test_it_never_chooses_what_calibration_asks_even_when_little_else_is_left(researcher, refresh):
    study = researcher.draft(6, design="adaptive", trials_per_annotator=15)
    a, b, c = study.items.order_by("id").values_list("id", flat=True)[:3]
    researcher.put(route(study, "calibration/"), [{"target": a, "closer": c, "farther": b}])
    assert researcher.post(route(study, "launch/")).json()["n_queries"] == 59
    Volunteer(study).calibrate().finish(judge_by_id)
    refresh(study)
    assert study.queries.filter(sampler="adaptive").exists()
    assert (study.queries.count(), study.queries.filter(items=pack_integers([a, b, c])).count()) == (60, 0)


def test_a_launched_study_can_grow_but_not_shrink_or_repeat(researcher, study):
    Volunteer(study).finish(judge_by_id)
    queue = choose_queue(study)
    for change, words in [
        ({"n_queries": 419}, "can only grow"),
        ({"n_queries": None}, "can only grow"),
        ({"n_queries": 2_000}, "allow only 672 more"),
        ({"answers_per_query": 2}, "one answer per query"),
        ({"design": "balanced"}, "cannot change after launch"),
    ]:
        assert words in researcher.patch(route(study), change).json()["detail"]
    assert researcher.patch(route(study), {"n_queries": 1_000}).json()["n_queries"] == 1_000
    assert Counter(study.queries.values_list("sampler", flat=True)) == {"random": 100, "fallback": 900}
    kept = study.queries.filter(sampler="random").order_by("id").values_list("id", "items")
    before = list(kept)
    store_next_queries(study.conditions.get(), queue)
    assert list(kept.all()) == before
    assert study.queries.count() == 1_000
    assert list_waiting(study) == [key for key in queue if key not in {items for _, items in before}]


def test_the_planner_sets_the_designs_side_by_side(researcher):
    study = researcher.draft(20, hourly_pay=12, expected_exclusions=0)
    for design, quota in [("adaptive", 1), ("once", 1), ("balanced", 5)]:
        assert researcher.patch(route(study), {"design": design}).json()["answers_per_query"] == quota
        plans = researcher.get(route(study, "plan/")).json()["designs"]
        assert {name: (plan["design"]["n_answers"], round(plan["cost"])) for name, plan in plans.items()} == {
            "balanced": (4_000, 80),
            "once": (1_200, 29),
            "adaptive": (800, 16),
        }


@pytest.mark.parametrize(("design", "sampler"), [("balanced", "random"), ("tree", "tree")])
def test_answers_of_fixed_designs_name_their_sampler_too(researcher, design, sampler):
    study = researcher.launch(calibrated=True, design=design, trials_per_annotator=2)
    Volunteer(study).calibrate().finish()
    assert [row["sampler"] for row in researcher.download(study, "answers.csv")] == [""] * 11 + [sampler] * 2


def test_an_adaptive_draft_that_imports_its_answers_is_no_longer_adaptive(researcher):
    study = researcher.draft(design="adaptive")
    researcher.send_table(study, "import/", "target,closer,farther\na,b,c\n")
    assert researcher.patch(route(study), {"n_queries": 5}).status_code == 409
