"""A closed study's results come by themselves. The answers are simulated."""

import itertools

import numpy as np
import pytest

from crowd import tasks
from crowd.analysis import parameters, runs
from crowd.analysis.dimensions import name_dimensions
from crowd.analysis.execution import _claim, execute_run
from crowd.analysis.renewal import QUIET_PERIOD, is_renewal_pending, renew_closed_studies, renew_results
from crowd.analysis.runs import cancel_run, create_run, find_current_map, find_latest_runs
from crowd.analysis.spare_time import share_workers
from crowd.analysis.workers import report_worker
from crowd.models import Renewal, Run, Study
from tercet.analyses.fits import FitAnalysis
from tests.people import Volunteer, judge_by_id, route

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("_few_draws")]

SETS = [(c, b, a) for c, b, a in itertools.combinations(range(7), 3)]


def write_answers(conditions=("",)):
    rows = [f"{c},{b},{a},p{person},{name}\n" for name in conditions for person in range(4) for c, b, a in SETS]
    return "target,closer,farther,annotator,condition\n" + "".join(rows)


@pytest.fixture
def imported(researcher, monkeypatch):
    """With one quick standard analysis."""
    monkeypatch.setattr(parameters, "STANDARD", ("soe",))
    return researcher.import_table(write_answers())


@pytest.fixture
def renew(wait):
    """Let the quiet period pass, and return the runs that then wait."""

    def pass_rounds():
        renew_closed_studies()
        wait(seconds=QUIET_PERIOD.total_seconds() + 1)
        renew_closed_studies()
        return list(Run.objects.filter(is_self_started=True, status="queued").order_by("id"))

    return pass_rounds


def finish(queued):
    for run in queued:
        execute_run(run.pk, "worker")
    return [Run.objects.get(pk=run.pk) for run in queued]


def exclude(researcher, study, number, override="exclude"):
    assert researcher.patch(route(study, f"annotators/{number}/"), {"override": override}).status_code == 200


def test_an_import_gets_the_standard_analyses_and_a_comparison_of_its_conditions(researcher, renew):
    study = researcher.import_table(write_answers(["day", "night"]))
    assert is_renewal_pending(study)
    queued = renew()
    in_each = [(method, name) for method in ("auto", "trust", "mvte", "mixture") for name in ("day", "night")]
    in_all = [("annotators", "all conditions"), ("groups:condition", "all conditions")]
    assert sorted((run.kind, run.condition_name) for run in queued) == sorted(in_each + in_all)
    assert set(find_latest_runs(study)) == set(queued)
    assert {run.queue for run in queued} == {"long"}
    assert renew() == queued


def test_only_a_closed_study_is_renewed_and_a_late_answer_counts(researcher, renew, monkeypatch):
    monkeypatch.setattr(parameters, "STANDARD", ("soe",))
    study = researcher.launch(n_queries=40, trials_per_annotator=20)
    Volunteer(study).finish(judge_by_id)
    late = Volunteer(study)
    assert (renew(), is_renewal_pending(study)) == ([], False)
    researcher.post(route(study, "close/"))
    assert len(renew()) == 1
    researcher.post(route(study, "reopen/"))
    assert renew() == []
    researcher.post(route(study, "close/"))
    (first,) = finish(renew())
    late.answer(judge_by_id)
    (second,) = finish(renew())
    assert (first.result.n_answers < 21, second.is_out_of_date, second.data_hash != first.data_hash) == (
        True,
        False,
        True,
    )


def test_exclusions_in_a_row_cost_one_renewal_which_replaces_the_last(researcher, imported, renew, wait):
    (first,) = finish(renew())
    assert not is_renewal_pending(imported)
    for number in (1, 2):
        exclude(researcher, imported, number)
        assert is_renewal_pending(imported)
        renew_closed_studies()
        wait(seconds=QUIET_PERIOD.total_seconds() - 2)
        renew_closed_studies()
        assert find_latest_runs(imported) == [first]
    (second,) = finish(renew())
    assert second.result.n_answers == 70
    assert list(imported.runs.filter(is_automatic=False)) == [second]
    assert not is_renewal_pending(imported)


def test_an_overtaken_renewal_stops_and_an_undone_exclusion_needs_none(researcher, imported, renew):
    (first,) = finish(renew())
    exclude(researcher, imported, 1)
    running = _claim(renew()[0].pk, "worker")
    exclude(researcher, imported, 1, override="")
    assert renew() == []
    assert not running.select_attempt().exists()
    assert find_latest_runs(imported) == [first]


def test_what_failed_or_was_cancelled_waits_for_other_answers_or_for_the_button(researcher, imported, renew):
    cancel_run(run=renew()[0])
    Renewal.objects.all().delete()
    assert (renew(), is_renewal_pending(imported)) == ([], False)
    for number in range(1, 5):
        exclude(researcher, imported, number)
    (failed,) = finish(renew())
    assert "too few answers" in failed.error
    Renewal.objects.all().delete()
    assert renew() == []
    (asked,) = renew_results(study=imported)
    assert renew_results(study=imported) == []
    assert list(imported.runs.filter(is_automatic=False)) == [asked]


def test_reported_results_keep_their_settings_and_what_was_asked_for_or_named_stays(researcher, imported, renew):
    asked = [
        researcher.carry_out(imported, "soe", dimensions=3, seed=7)["id"],
        researcher.carry_out(imported, "sparse", dimensions=2, seed=8)["id"],
    ]
    assert renew() == []
    exclude(researcher, imported, 1)
    assert [(run.method, run.parameters["dimensions"], run.seed) for run in finish(renew())] == [("soe", 3, 7)]
    assert researcher.post(route(imported, "reported/"), {"reported": {"sparse": True}}).json()["renewing"]
    (named,) = finish(renew())
    assert (named.method, named.seed) == ("sparse", 8)
    name_dimensions(run=named, names={1: "Size"})
    exclude(researcher, imported, 2)
    newest = [run.pk for run in finish(renew())]
    assert sorted(imported.runs.filter(is_automatic=False).values_list("id", flat=True)) == [*asked, named.pk, *newest]


def test_results_follow_the_studys_features_unless_they_were_asked_not_to(researcher, imported, renew, monkeypatch):
    monkeypatch.setattr(parameters, "STANDARD", ("auto",))

    def upload(power):
        rows = "".join(f"{item},{item},{item**power}\n" for item in range(7))
        assert researcher.send_table(imported, "features/", f"item,a,b\n{rows}").status_code == 201
        researcher.patch(route(imported), {"uses_features": True})

    assert [run.uses_features for run in finish(renew())] == [False]
    upload(2)
    (first,) = renew()
    upload(3)
    (second,) = renew()
    assert (first.uses_features, second.uses_features) == (True, True)
    assert first.feature_checksum != second.feature_checksum
    researcher.carry_out(imported, "auto", uses_features=False)
    exclude(researcher, imported, 1)
    assert [run.uses_features for run in renew()] == [False]


def test_the_recommended_map_is_the_refreshed_one_and_is_not_fitted_again(researcher, imported, renew, monkeypatch):
    monkeypatch.setattr(parameters, "STANDARD", ("auto",))
    (run,) = renew()
    report_worker("idle", "long")
    assert share_workers() == []
    finish(imported.runs.filter(is_automatic=True))
    assert share_workers() == [run]
    with monkeypatch.context() as patch:
        patch.delattr(FitAnalysis, "fit")
        (copied,) = finish([run])
    fitted = Run.objects.get(pk=researcher.carry_out(imported, "auto")["id"])
    assert (copied.summary, copied.data_hash) == (fitted.summary, fitted.data_hash)
    assert np.array_equal(copied.result.points, find_current_map(copied.condition).result.points)


def test_self_started_runs_take_idle_workers_and_give_way(researcher, renew, wait):
    study = researcher.import_table(write_answers())
    queued = renew()
    study.runs.filter(is_automatic=True).delete()
    assert share_workers() == []
    report_worker("short", "short")
    report_worker("long", "long")
    (first,) = share_workers()
    assert first.method == "auto"
    running = _claim(first.pk, "long")
    asked = create_run(study=study, method="sparse")
    assert (share_workers(), running.select_attempt().exists()) == ([], True)
    wait(seconds=6)
    assert (share_workers(), running.select_attempt().exists()) == ([], False)
    # The worker is free now, but the researcher's run comes first.
    assert share_workers() == []
    cancel_run(run=asked)
    assert len(share_workers()) == 1
    assert sorted(run.kind for run in renew()) == sorted(run.kind for run in queued)


def test_a_program_can_still_start_all_analyses_up_to_its_own_limit(researcher, renew, monkeypatch):
    study = researcher.import_table(write_answers())
    queued = renew()
    monkeypatch.setattr(runs, "MAX_ACTIVE_RUNS", len(queued) + 1)
    started = researcher.post(route(study, "runs/standard/")).json()
    assert [run["method"] for run in started] == [run.method for run in queued]
    assert not any(run["self_started"] for run in researcher.get(route(study, "runs/")).json())


def test_the_supervisor_sends_them_one_at_a_time(researcher, wait):
    study = researcher.import_table(write_answers())
    for _ in range(3):
        report_worker("long", "long")
        tasks.reconcile()
        wait(seconds=QUIET_PERIOD.total_seconds() + 1)
    assert study.runs.filter(is_self_started=True).exclude(sent_at=None).count() == 1


def test_an_idle_round_does_not_grow_with_the_number_of_studies(django_assert_num_queries):
    studies = Study.objects.bulk_create(Study(slug=f"s{n}", state="closed", revision=1) for n in range(50))
    Renewal.objects.bulk_create(Renewal(study=study, revision=1, uses_features=False) for study in studies)
    with django_assert_num_queries(4):
        renew_closed_studies()
        share_workers()
