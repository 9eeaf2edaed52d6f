"""The map that a study keeps by itself, when its refresh goes wrong."""

import pytest

from crowd.analysis import execution, query_queue, recovery
from crowd.analysis.execution import execute_run
from crowd.analysis.runs import refresh_map
from tests.people import Volunteer, judge_by_id, route

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("_few_draws")]


def test_a_crash_leaves_the_last_good_map(researcher, site, answered, refresh, wait, monkeypatch):
    refresh(answered)
    before = researcher.download(answered, "map.csv")
    Volunteer(answered).answer()
    monkeypatch.setattr(execution, "take_snapshot", lambda run: 1 / 0)
    wait(minutes=1)
    refresh_map(study_id=answered.pk)
    execute_run(answered.runs.get(status="queued").pk, "worker")
    assert researcher.download(answered, "map.csv") == before
    page = site.get(answered.get_absolute_url()).text
    assert all(words in page for words in ("unexpected error", "Fit the map again", "data-live-map"))


def test_the_map_goes_when_everyone_is_excluded(researcher, site, answered, refresh):
    refresh(answered)
    researcher.patch(route(answered, "annotators/1/"), {"override": "exclude"})
    assert "no usable answers are left" in site.get(answered.get_absolute_url()).text
    assert refresh(answered).status == "failed"
    assert researcher.get(route(answered, "map.csv")).status_code == 409


def test_a_cancelled_fit_of_a_closed_study_can_be_started_again(researcher, site, answered):
    researcher.post(route(answered, "close/"))
    refresh_map(study_id=answered.pk)
    site.post(f"/runs/{(cancelled := answered.runs.get()).pk}/cancel/")
    assert f'action="/runs/{cancelled.pk}/repeat/"' in site.get(answered.get_absolute_url()).text
    for _ in range(2):
        assert site.post(f"/runs/{cancelled.pk}/repeat/").status_code == 302
    execute_run(answered.runs.get(status="queued").pk, "worker")
    assert len(researcher.download(answered, "map.csv")) == 12


def test_a_worker_that_lost_its_run_stores_no_adaptive_queries(researcher, monkeypatch):
    study = researcher.launch(14, design="adaptive", n_queries=420, trials_per_annotator=200)
    Volunteer(study).finish(judge_by_id)

    def choose_and_be_replaced(*arguments):
        chosen = query_queue.choose_next_queries(*arguments)
        assert len(chosen) > 100
        recovery.recover_runs(["old"])
        return chosen

    monkeypatch.setattr("crowd.analysis.refresh.choose_next_queries", choose_and_be_replaced)
    refresh_map(study_id=study.pk)
    execute_run(study.runs.get().pk, "old")
    assert study.runs.get().status == "queued"
    assert not study.queries.filter(sampler="adaptive").exists()
