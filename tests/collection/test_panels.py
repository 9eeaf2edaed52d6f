import io
import zipfile

import pytest
from rest_framework.test import APIClient

from crowd.api.downloads import STUDY_FILES
from tests.people import Volunteer, make_answer, route

SONA = "https://school.example/webstudy_credit.aspx?experiment_id=1&credit_token=t&survey_code="
PROLIFIC = "https://app.prolific.com/submissions/complete?cc=C0DE"


def launch(researcher, panel="prolific", exits=None, **fields):
    return researcher.launch(panel=panel, exits=exits or {"completed": "C0DE"}, **{"trials_per_annotator": 3} | fields)


def read_lines(researcher, study, name):
    return researcher.get(route(study, name)).getvalue().decode().split()


@pytest.mark.parametrize(
    ("panel", "pasted", "query", "exit"),
    [
        ("prolific", " C0DE ", "?PROLIFIC_PID={{%PROLIFIC_PID%}}&", {"code": "C0DE", "url": PROLIFIC}),
        ("prolific", PROLIFIC, "?PROLIFIC_PID=", {"code": "C0DE", "url": PROLIFIC}),
        ("sona", f"{SONA}XXXX", "?id=%SURVEY_CODE%", {"code": None, "url": f"{SONA}p%2B1"}),
        ("sona", SONA + "${e://Field/id}", "?id=%SURVEY_CODE%", {"code": None, "url": f"{SONA}p%2B1"}),
        ("connect", "C0DE", "", {"code": "C0DE", "url": None}),
        (
            "other",
            "https://panel.example/{id}/done",
            "?external_id=",
            {"code": None, "url": "https://panel.example/p%2B1/done"},
        ),
    ],
)
def test_each_preset_gives_its_link_and_its_exit(researcher, panel, pasted, query, exit):
    study = launch(researcher, panel, {"completed": pasted})
    assert f"/s/{study.slug}/{query}" in researcher.get(route(study)).json()["panel_link"]
    assert Volunteer(study, external_id="p+1").finish().state["exit"] == exit


def test_the_code_comes_only_after_the_last_answer_and_again_on_return(researcher, client):
    study = launch(researcher)
    volunteer = Volunteer(study, external_id="p1")
    first, *rest = volunteer.trials
    assert "C0DE" not in volunteer.send(*map(make_answer, rest)).text + client.get(f"/s/{study.slug}/").text
    assert volunteer.send(make_answer(first)).json()["exit"]["code"] == "C0DE"
    assert Volunteer(study, external_id="p1").state["exit"]["code"] == "C0DE"


def test_each_outcome_takes_its_own_exit_and_nobody_at_an_end_goes_without(researcher):
    exits = {"completed": "DONE", "screened_out": "OUT"}
    study = launch(researcher, exits=exits, calibrated=True, screens_out=True, n_queries=3, answers_per_query=1)
    screened, stopped = Volunteer(study, external_id="a").calibrate(5), Volunteer(study, external_id="b")
    assert stopped.post("/api/v1/stop/").json()["exit"] is None
    Volunteer(study, external_id="c").calibrate().finish()
    late = Volunteer(study, external_id="d")
    assert [(one.state["ending"], one.state["exit"]["code"]) for one in (screened, late)] == [
        ("screened_out", "OUT"),
        ("full", "DONE"),
    ]


def test_someone_paid_gets_a_code_when_the_study_closes_under_them(researcher):
    study = launch(researcher, trials_per_annotator=20)
    volunteer = Volunteer(study, external_id="p1")
    researcher.post(route(study, "pause/"))
    assert volunteer.send().status_code == 409
    researcher.post(route(study, "close/"))
    assert volunteer.answer().json()["exit"] is None
    assert volunteer.send().json()["exit"]["code"] == "C0DE"


@pytest.mark.parametrize("external_id", ["", None, "{{%PROLIFIC_PID%}}", "%SURVEY_CODE%", "a,b", "=1+1"])
def test_a_missing_or_unfilled_id_is_refused(researcher, external_id):
    study = launch(researcher)
    assert (
        APIClient().post(route(study, "annotators/"), {"consent": True, "external_id": external_id}).status_code == 400
    )
    assert not study.annotators.exists()


@pytest.mark.parametrize("exits", [{"completed": "javascript:alert(1)"}, {"done": "A"}, ["A"], {"completed": 1}])
def test_a_bad_exit_is_named(researcher, exits):
    assert list(researcher.patch(route(researcher.draft()), {"exits": exits}).json()) == ["exits"]


def test_a_panel_study_is_never_open_without_a_way_to_be_paid(researcher):
    assert "completion code" in researcher.post(route(researcher.draft(3, panel="prolific"), "launch/")).text
    assert (
        "survey_code"
        in researcher.post(route(researcher.draft(3, panel="sona", exits={"completed": "A"}), "launch/")).text
    )
    assert researcher.patch(route(launch(researcher)), {"exits": {}}).status_code == 400


def test_payment_ignores_exclusion_and_withdrawal(researcher):
    study = launch(researcher, calibrated=True)
    Volunteer(study, external_id="kept").calibrate().finish()
    Volunteer(study, external_id="excluded").calibrate(11).finish()
    Volunteer(study, external_id="withdrew").calibrate().finish().withdraw()
    Volunteer(study, external_id="left").answer()
    assert read_lines(researcher, study, "approvals.txt") == ["kept", "excluded", "withdrew"]
    bonuses = read_lines(researcher, study, "bonuses.txt?per_person=0.5&per_answer=0.005")
    assert bonuses == ["kept,0.57", "excluded,0.57", "withdrew,0.57", "left,0.01"]
    rows = [(row["outcome"], row["n_answers"], row["withdrew"]) for row in researcher.download(study, "payments.csv")]
    assert rows[2:] == [("completed", "14", "true"), ("unfinished", "1", "false")]


def test_ids_and_codes_stay_out_of_the_data_and_ids_can_be_erased(researcher, site):
    study = launch(researcher)
    volunteer = Volunteer(study, external_id="secret-id").finish()
    contents = [researcher.get(route(study, name)).getvalue() for name in [*STUDY_FILES, "annotators/", "changes/"]]
    with zipfile.ZipFile(io.BytesIO(researcher.get(route(study, "archive.zip")).getvalue())) as archive:
        contents += map(archive.read, archive.namelist())
    assert not [content for content in contents if b"secret-id" in content or b"C0DE" in content]

    assert researcher.post(route(study, "erase-ids/")).status_code == 409
    researcher.post(route(study, "close/"))
    assert researcher.post(route(study, "erase-ids/")).json() == {"n_erased": 1}
    assert "secret-id" not in site.get(f"/studies/{study.slug}/people/").text
    assert (researcher.download(study, "payments.csv"), study.answers.count()) == ([], 3)
    assert volunteer.withdraw().status_code == 204
