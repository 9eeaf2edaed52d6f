import io
import zipfile

import pytest

from crowd.models import Profile
from tests.people import Volunteer, route

QUESTIONS = [
    {"name": "hand", "text": "Which hand?", "kind": "choice", "options": ["Left", "Right"], "when": "before"},
    {"name": "degrees", "text": "How warm is it?", "kind": "number"},
    {"name": "remark", "text": "Anything else?", "kind": "text"},
]


@pytest.fixture
def study(researcher):
    return researcher.launch(questionnaire=QUESTIONS, trials_per_annotator=2)


def reply(person, part, **answers):
    return person.post("/api/v1/questionnaire/", {"part": part, "answers": answers})


def list_replies(researcher, study):
    return [
        [row[f"question_{one['name']}"] for one in QUESTIONS] for row in researcher.download(study, "annotators.csv")
    ]


def test_each_part_is_asked_once_and_the_first_reply_stands(researcher, study):
    person = Volunteer(study)
    assert person.state["questionnaire"] == "before"
    assert [reply(person, "before", hand=hand).json()["questionnaire"] for hand in ("Left", "Right")] == [None, None]
    assert person.finish().state["questionnaire"] == "after"
    assert reply(person, "after", degrees=-2.5, remark="=1+1\0").json()["questionnaire"] is None
    assert list_replies(researcher, study) == [["Left", "-2.5", "'=1+1"]]


def test_it_can_be_skipped_or_ignored_and_is_not_asked_of_someone_who_stops(researcher, study):
    assert reply(Volunteer(study), "before").json()["questionnaire"] is None
    assert Volunteer(study).finish().state["ending"] == "completed"
    assert Volunteer(study).post("/api/v1/stop/").json()["questionnaire"] is None
    assert list_replies(researcher, study) == [["", "", ""]] * 3


def test_a_paused_study_keeps_a_reply(researcher, study):
    person = Volunteer(study)
    researcher.post(route(study, "pause/"))
    assert reply(person, "before", hand="Left").status_code == 409
    assert list_replies(researcher, study) == [["Left", "", ""]]


@pytest.mark.parametrize(
    "answers", [{"degrees": "7"}, {"degrees": True}, {"remark": "x" * 2001}, {"hand": "Left"}, {"remark": []}]
)
def test_a_wrong_reply_stores_nothing(study, answers):
    assert reply(Volunteer(study), "after", **{"degrees": 1} | answers).status_code == 400
    assert not Profile.objects.exists()


def test_withdrawal_deletes_the_replies_and_a_late_one_is_not_stored(study):
    reply(person := Volunteer(study), "before", hand="Left")
    person.finish().withdraw()
    assert reply(person, "after", remark="late").json()["questionnaire"] is None
    assert not Profile.objects.exists()


def test_free_text_is_in_the_archive_only_on_request(researcher, site, study):
    def search_archive():
        archive = zipfile.ZipFile(io.BytesIO(researcher.get(route(study, "archive.zip")).getvalue()))
        return [any(text in archive.read(name) for name in archive.namelist()) for text in (b"21.75", b"my street")]

    reply(Volunteer(study).finish(), "after", degrees=21.75, remark="my street")
    assert search_archive() == [True, False]
    site.post(f"/studies/{study.slug}/questionnaire/free-text/", {"publishes_free_text": "on"})
    assert search_archive() == [True, True]


@pytest.mark.parametrize(
    "change",
    [
        {"options": ["Left"]},
        {"kind": "number"},
        {"name": "Remark"},
        {"name": "condition"},
        {"when": "during"},
        {"kind": []},
    ],
)
def test_a_wrong_question_is_refused(researcher, change):
    body = {"title": "Hands", "questionnaire": [QUESTIONS[0] | change, QUESTIONS[2]]}
    assert researcher.post("/api/v1/studies/", body).status_code == 400


def test_the_questions_are_fixed_at_launch_and_copied(researcher, study):
    assert researcher.patch(route(study), {"questionnaire": []}).status_code == 409
    assert researcher.post(route(study, "copy/")).json()["questionnaire"] == study.collection.questionnaire


def test_a_required_question_cannot_be_left_out_and_withholds_no_code(researcher):
    questions = [QUESTIONS[1] | {"required": True}, QUESTIONS[2] | {"required": False}]
    study = researcher.launch(questionnaire=questions, trials_per_annotator=2, exits={"completed": "C0DE"})
    assert [one.get("required") for one in researcher.get(route(study)).json()["questionnaire"]] == [True, None]
    person = Volunteer(study).finish()
    assert (person.state["questionnaire"], person.state["exit"]["code"]) == ("after", "C0DE")
    assert reply(person, "after", remark="Hello").json()["detail"] == "These questions need an answer: degrees."
    assert not Profile.objects.exists()
    assert reply(person, "after", degrees=0).json()["questionnaire"] is None
    assert reply(person, "after", remark="Hello").status_code == 200
    assert Profile.objects.get().values == {"degrees": "0", "remark": "Hello"}


def test_required_is_true_or_false(researcher):
    questions = [QUESTIONS[1] | {"required": "no"}]
    assert researcher.patch(route(researcher.draft()), {"questionnaire": questions}).status_code == 400
