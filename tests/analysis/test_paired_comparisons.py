"""A study's sessions and blocks against each other. The answers are simulated."""

import csv
import re
from collections import Counter

import pytest

from crowd.analysis import parameters
from crowd.analysis.execution import execute_run
from crowd.analysis.renewal import QUIET_PERIOD, renew_closed_studies
from tests.people import Volunteer, judge_by_id, route

pytestmark = pytest.mark.django_db(transaction=True)
SESSIONS = [{"name": "before"}, {"name": "after"}]
DESIGN = {"n_queries": 60, "answers_per_query": 4, "trials_per_annotator": 24}


def test_a_closed_study_compares_its_sessions_and_blocks_by_itself(researcher, site, wait, monkeypatch):
    monkeypatch.setattr(parameters, "STANDARD", ())
    conditions = [{"name": "shape"}, {"name": "colour"}]
    study = researcher.launch(8, sessions=SESSIONS, conditions=conditions, assignment="within", **DESIGN)
    for session, names in [("before", "abcdefgh"), ("after", "gfedcba")]:
        for name in names:
            Volunteer(study, external_id=name, session=session).finish(judge_by_id)
    researcher.post(route(study, "close/"))
    renew_closed_studies()
    wait(seconds=QUIET_PERIOD.total_seconds() + 1)
    renew_closed_studies()
    for run in study.runs.filter(method="groups"):
        execute_run(run.pk, "worker")
    found = {
        run.parameters["by"]: [(one.name, one.facts.pairing.n_people) for one in run.result.groups.strata]
        for run in study.runs.filter(method="groups", condition=None)
    }
    assert found == {"session": [("shape", 7), ("colour", 7)], "condition": [("before", 8), ("after", 7)]}

    line = site.get(f"/studies/{study.slug}/results/").context["lines"][0]
    assert line.question.title == "Did the sessions or conditions differ?"
    assert line.text.answer == "There is no clear sign of it."
    page = site.get(f"/studies/{study.slug}/results/groups/").text
    assert "Did the sessions differ?" in page
    assert "Left out 1 person who did not answer in both sessions" in page
    assert "Did the conditions differ?" in site.get(f"/studies/{study.slug}/results/groups/?by=condition").text
    methods = researcher.get(route(study, "methods.txt")).getvalue().decode()
    assert "We compared the sessions within each condition. We tested the difference with a paired test" in methods
    assert researcher.get(route(study, "archive.zip")).getvalue().startswith(b"PK")


def test_the_line_below_the_map_names_each_change_and_what_its_p_values_leave_out(researcher, site):
    conditions = [{"name": "shape", "question": "Shape?"}, {"name": "colour", "question": "Colour?"}]
    study = researcher.launch(8, sessions=SESSIONS, conditions=conditions, assignment="within", **DESIGN)

    def judge_anew(trial):
        """The items change places, but only in colour."""
        if trial["question"] == "Shape?":
            return judge_by_id(trial)
        return judge_by_id({place: {"id": trial[place]["id"] * 3 % 8} for place in ("target", "left", "right")})

    for session, judge in [("before", judge_by_id), ("after", judge_anew)]:
        for name in "abcdefghij":
            Volunteer(study, external_id=name, session=session).finish(judge)
    for by in ("session", "condition"):
        researcher.carry_out(study, "groups", by=by)
    text = site.get(f"/studies/{study.slug}/results/").context["lines"][0].text
    assert re.sub(r" \(p.*?\)", "", text.answer) == "Yes, by session in “colour” and by condition in “after”."
    assert text.detail == "The p-values do not allow for grouping the answers in 2 ways."


def test_a_reply_from_the_first_session_forms_groups_in_the_second(researcher):
    questionnaire = [{"name": "hand", "text": "Hand?", "kind": "choice", "options": ["left", "right"]}]
    study = researcher.launch(8, sessions=SESSIONS, questionnaire=questionnaire, **DESIGN)
    hands = {"a": "left", "b": "left", "c": "right"}
    for name, hand in hands.items():
        person = Volunteer(study, external_id=name).finish(judge_by_id)
        person.post("/api/v1/questionnaire/", {"part": "after", "answers": {"hand": hand}})
    assert "once people have finished two" in researcher.carry_out(study, "groups", by="session")["error"]
    for name in hands:
        Volunteer(study, external_id=name, session="after").finish(judge_by_id)
    groups = researcher.carry_out(study, "groups", by="hand", condition="after")["summary"]["groups"]["groups"]
    assert [(group["name"], group["n_people"]) for group in groups] == [("left", 2), ("right", 1)]


def test_an_imported_column_may_still_be_called_session(researcher):
    rows = [
        f"{c},{c - 1},{a},p{n},{'am' if n % 2 else 'pm'}\n" for n in range(4) for c in range(2, 7) for a in range(c - 1)
    ]
    study = researcher.import_table("target,closer,farther,annotator,session\n" + "".join(rows))
    groups = researcher.carry_out(study, "groups", by="session")["summary"]["groups"]["groups"]
    assert [group["name"] for group in groups] == ["am", "pm"]


def test_a_downloaded_study_is_imported_with_its_sessions_and_compares_the_same_people(researcher, site):
    conditions = [{"name": "shape"}, {"name": "colour"}]
    study = researcher.launch(8, sessions=SESSIONS, conditions=conditions, assignment="within", **DESIGN)
    for session, names in [("before", "abcdefgh"), ("after", "gfedcba")]:
        for name in names:
            Volunteer(study, external_id=name, session=session).finish(judge_by_id)
    imported = researcher.import_table(researcher.get(route(study, "answers.csv")).getvalue().decode())
    assert [condition.name for condition in imported.conditions.all()] == ["colour", "shape"]

    def describe_strata(groups):
        return {
            (stratum["name"], *group.values(), stratum["facts"]["pairing"]["n_people"])
            for stratum in groups["strata"]
            for group in stratum["facts"]["groups"]
        }

    def count_answers(study, name):
        rows = csv.DictReader(researcher.get(route(study, name)).getvalue().decode("utf-8-sig").splitlines())
        usable = (row for row in rows if row.get("kind") != "calibration")
        return Counter((row["annotator"], row["condition"], row["session"]) for row in usable)

    for name in ("answers.csv", "single_answers.csv"):
        assert count_answers(imported, name) == count_answers(study, name)
    assert b"session" not in researcher.get(route(imported, "triplets.csv")).getvalue()
    for by in ("session", "condition"):
        original, again = (researcher.carry_out(one, "groups", by=by)["summary"]["groups"] for one in (study, imported))
        assert describe_strata(again) == describe_strata(original)
    researcher.carry_out(imported, "individuals")
    assert imported.runs.get(method="individuals").result.has_sessions
    line = site.get(f"/studies/{imported.slug}/results/").context["lines"][0]
    assert line.question.title == "Did the sessions or conditions differ?"
    methods = researcher.get(route(imported, "methods.txt")).getvalue().decode()
    assert "we pooled the sessions “before” and “after”" in methods
    assert researcher.get(route(imported, "archive.zip")).getvalue().startswith(b"PK")


@pytest.mark.parametrize(("n_sessions", "n_kept"), [(20, 20), (21, 0)])
def test_an_import_keeps_as_many_sessions_as_can_be_compared(researcher, n_sessions, n_kept):
    rows = [f"elm,oak,pine,p1,{session}\n" for session in ["practice", *range(n_sessions)]]
    study = researcher.import_table("target,closer,farther,annotator,session\n" + "".join(rows))
    assert study.imported_sessions == [str(session) for session in range(n_kept)]
