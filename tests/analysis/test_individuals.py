"""Each annotator's own curve or map on the site. All answers are simulated."""

from itertools import combinations

import numpy as np
import pytest
from django.test import Client

from crowd.analysis import parameters
from crowd.analysis.execution import execute_run
from crowd.analysis.renewal import QUIET_PERIOD, renew_closed_studies
from crowd.models import Run, Study
from tests.files import parse_csv
from tests.people import Volunteer, judge_by_id, route

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("_few_draws"), pytest.mark.mostly_fits]

N_LEVELS = 7
EXPONENTS = {"a": 0.5, "b": 1, "c": 2}
SESSIONS = [{"name": "before"}, {"name": "after"}]


def collect_scales(researcher):
    """Three observers answer every triad three times in each of two sessions. It returns their last sessions too."""
    study, rng = (
        researcher.draft(N_LEVELS, sessions=SESSIONS, n_passes=3, answers_per_query=3),
        np.random.default_rng(0),
    )
    triads = "".join(f"{b}.png,{a}.png,{c}.png\n" for a, b, c in combinations(range(N_LEVELS), 3))
    assert researcher.send_table(study, "queries/", f"target,left,right\n{triads}").status_code in (200, 201)
    researcher.put(route(study, "calibration/"), [])
    assert researcher.post(route(study, "launch/")).status_code == 200
    levels = {item.pk: int(item.name[0]) / (N_LEVELS - 1) for item in study.items.all()}

    def observe(exponent):
        def judge(trial):
            target, left, right = (levels[trial[place]["id"]] ** exponent for place in ("target", "left", "right"))
            return 3 if abs(left - target) - abs(right - target) > rng.normal(0, 0.15) else -3

        return judge

    for session in ("before", "after"):
        people = [
            Volunteer(study, external_id=name, session=session).finish(observe(e)) for name, e in EXPONENTS.items()
        ]
    return study, people


def read_finding(researcher, run_id, name):
    return parse_csv(researcher.get(f"/api/v1/runs/{run_id}/findings/{name}.csv").getvalue())


def open_page(researcher, study, tail=""):
    (client := Client()).force_login(researcher.user)
    return client.get(f"/studies/{study.slug}/results/{tail}").text


def test_closing_gives_three_curves_and_a_withdrawal_from_one_session_removes_one(researcher, wait, monkeypatch):
    monkeypatch.setattr(parameters, "STANDARD", ())
    study, people = collect_scales(researcher)
    researcher.post(route(study, "close/"))
    renew_closed_studies()
    wait(seconds=QUIET_PERIOD.total_seconds() + 1)
    renew_closed_studies()
    run = Run.objects.get(method="individuals")
    execute_run(run.pk, "worker")

    rows = read_finding(researcher, run.pk, "scale")
    scales = np.array([float(row["scale"]) for row in rows]).reshape(3, N_LEVELS)
    np.testing.assert_allclose(scales, np.linspace(0, 1, N_LEVELS) ** np.c_[list(EXPONENTS.values())], atol=0.1)
    assert [row["n_queries"] for row in read_finding(researcher, run.pk, "retest")] == ["35"] * 3
    assert "A perceptual scale of their own for 3 annotators." in open_page(researcher, study)
    assert "findings/scale.svg" in open_page(researcher, study, "annotators/")
    assert b"A0003" in researcher.get(f"/api/v1/runs/{run.pk}/findings/scale.svg").getvalue()
    researcher.report(study, "individuals")
    assert "Maloney, L. T." in researcher.get(route(study, "methods.txt")).getvalue().decode()
    assert b"A0003" not in researcher.get(route(study, "report.html")).getvalue()
    assert b"results/individuals/scale.csv" in researcher.get(route(study, "archive.zip")).getvalue()

    assert people[1].withdraw().status_code < 300
    for name in ("scale", "retest", "fits"):
        assert {row["annotator"] for row in read_finding(researcher, run.pk, name)} == {"A0001", "A0003"}
    again = researcher.carry_out(study, "individuals")
    assert again["summary"]["n_fits"] == 3
    assert [row["annotator"] for row in read_finding(researcher, again["id"], "retest")] == ["A0001", "A0003"]
    for person in people:
        person.withdraw()
    assert "of their own for 1 annotator." in open_page(researcher, study, "annotators/")
    assert read_finding(researcher, run.pk, "fits") == []


def test_a_label_gives_the_physical_values_before_the_names_do(researcher):
    study, _ = collect_scales(researcher)
    for item in study.items.all():
        item.labels = {"contrast": str(2 ** int(item.name[0])), "batch": "1"}
        item.save()
    run = researcher.carry_out(study, "individuals")
    assert run["summary"]["level_name"] == "contrast"
    assert [float(row["level"]) for row in read_finding(researcher, run["id"], "scale")[:3]] == [1, 2, 4]
    assert researcher.carry_out(study, "individuals", levels="none", dimensions=1)["summary"]["method"] == "auto"
    refused = researcher.post(route(study, "runs/"), {"method": "individuals", "levels": "batch"})
    assert (refused.status_code, "the same value" in refused.json()["detail"]) == (400, True)


def test_random_queries_give_maps_in_each_condition_and_only_on_request(researcher):
    conditions = [{"name": "shape"}, {"name": "colour"}]
    study = researcher.launch(8, conditions=conditions, assignment="within", n_queries=60, trials_per_annotator=40)
    assert "each annotator see" not in open_page(researcher, study)
    assert researcher.carry_out(study, "individuals")["error"] == "There are no usable answers yet."
    for _ in range(2):
        Volunteer(study).finish(judge_by_id)
    run = researcher.carry_out(study, "individuals")
    fitted = {(row["annotator"], row["condition"]) for row in read_finding(researcher, run["id"], "map")}
    assert fitted == {(person, name) for person in ("A0001", "A0002") for name in ("shape", "colour")}
    assert "&amp;annotator=2" in open_page(researcher, study, "annotators/?annotator=2")
    assert b"Everyone, colour" in researcher.get(f"/api/v1/runs/{run['id']}/findings/map.svg?annotator=2").getvalue()


@pytest.mark.parametrize("task", ["rating", "arrangement"])
def test_ratings_and_arrangements_offer_own_maps(researcher, task):
    slug = researcher.post(route(researcher.draft(6, task=task), "rehearse/")).json()["slug"]
    study = Study.objects.get(slug=slug)
    assert "What does each annotator see?" in open_page(researcher, study)
    run = researcher.carry_out(study, "individuals")
    people = {row["annotator"] for row in read_finding(researcher, run["id"], "map")}
    assert len(people) > 1
    assert f"A map of their own for {len(people)} annotators." in open_page(researcher, study, "annotators/")


def test_people_with_too_few_answers_for_a_map_still_get_their_reliability(researcher):
    study = researcher.launch(12, sessions=SESSIONS, n_queries=12, answers_per_query=1, trials_per_annotator=5)
    for session in ("before", "after"):
        Volunteer(study, external_id="a", session=session).finish()
    run = researcher.carry_out(study, "individuals")
    assert [row["n_queries"] for row in read_finding(researcher, run["id"], "retest")] == ["5"]
    page = open_page(researcher, study, "annotators/")
    assert "Nobody has a map yet." in page
    assert "Left out for too few answers: “A0001”." in page


def test_an_import_that_names_nobody_has_no_results_of_single_people(researcher):
    study = researcher.import_table("target,closer,farther\n" + "b,a,c\nc,b,d\nb,a,d\n" * 5)
    assert "do not say who gave them" in researcher.carry_out(study, "individuals")["error"]
