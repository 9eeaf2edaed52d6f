import pytest
from rest_framework.test import APIClient

from crowd.analysis import execution
from crowd.analysis.flags import find_latest_check, read_diagnoses
from crowd.models import Answer, Item, Study, Trial
from tests.people import Volunteer, judge_by_id, list_places, make_answer, route


def withdraw(receipt):
    return APIClient().post("/api/v1/withdrawals/", {"receipt": receipt}).status_code


def test_withdrawing_removes_the_answers_and_reopens_their_places(researcher):
    study = researcher.launch(calibrated=True, n_queries=4, answers_per_query=1)
    leaver = Volunteer(study).calibrate()
    leaver.answer()
    researcher.patch(route(study, "annotators/1/"), {"override": "keep"})
    assert [leaver.withdraw().status_code for _ in range(2)] == [204, 204]
    assert (Trial.objects.count(), Answer.objects.count(), list_places(study)) == (0, 0, [0] * 4)

    late = leaver.send(make_answer(leaver.trials[0])).json()
    assert (late["ending"], len(late["rejected"]), Answer.objects.count()) == ("withdrawn", 1, 0)
    (row,) = researcher.download(study, "annotators.csv")
    assert (row["reason"], row["n_answers"], row["calibration_right"]) == ("Withdrew", "0", "0")
    assert len(Volunteer(study).calibrate().trials) == 4


def test_an_id_alone_reveals_no_receipt_and_cannot_withdraw(researcher):
    study = researcher.launch()
    owner = Volunteer(study, external_id="1234")
    receipt = owner.state["receipt"]
    owner.answer(-4)
    guesser = Volunteer(study, external_id="1234", join_key="another browser's key")
    assert not any(word in guesser.joined.text for word in ("receipt", "slider"))
    assert (withdraw(guesser.token), withdraw("1234"), Answer.objects.count()) == (400, 400, 1)
    assert withdraw(f" {receipt.lower().replace('-', ' ').replace('o', '0').replace('i', '1')} ") == 204
    assert not Answer.objects.exists()


@pytest.mark.parametrize("during_the_run", [False, True])
def test_runs_forget_the_person_and_go_out_of_date(researcher, monkeypatch, during_the_run):
    study = researcher.launch(8, trials_per_annotator=60)
    people = [Volunteer(study).finish(judge_by_id) for _ in range(4)]
    if during_the_run:
        take_snapshot = execution.take_snapshot
        monkeypatch.setattr(execution, "take_snapshot", lambda run: (take_snapshot(run), people[1].withdraw())[0])
    run = researcher.carry_out(study, "mixture", maps=2)
    researcher.carry_out(study, "annotators")
    people[1].withdraw()

    run = researcher.get(f"/api/v1/runs/{run['id']}/").json()
    assert (run["out_of_date"], len(run["summary"]["preferences"])) == (True, 3)
    table = researcher.get(f"/api/v1/runs/{run['id']}/preferences.csv").getvalue().decode()
    assert [line[:5] for line in table.splitlines()[1:]] == ["A0001", "A0003", "A0004"]
    checked = read_diagnoses(find_latest_check(study))
    assert sorted(study.annotators.get(pk=key).number for key in checked) == [1, 3, 4]


@pytest.mark.parametrize("who", ["A0002", "a2", " p2 "])
def test_the_researcher_withdraws_someone_by_pseudonym_or_id(researcher, site, who):
    study = researcher.launch()
    for external_id in ("p1", "p2"):
        Volunteer(study, external_id=external_id).answer()
    people = f"/studies/{study.slug}/people/"
    assert "Nobody matches" in site.get(people, {"find": "p3"}).text
    (found,) = site.get(people, {"find": who}).context["rows"]
    withdraw = f"{people}{found.annotator.number}/withdraw/"
    assert ("cannot be undone" in site.post(withdraw).text, study.answers.count()) == (True, 2)
    assert "Withdrew" in site.post(withdraw, {"confirmed": ""}, follow=True).text
    assert [row["annotator"] for row in researcher.download(study, "answers.csv")] == ["A0001"]


def test_deleting_a_launched_study_removes_all_of_it_and_nothing_else(researcher, settings):
    study, other = researcher.launch(calibrated=True), researcher.launch(3)
    Volunteer(study).calibrate().finish(judge_by_id)
    Volunteer(other).answer()
    researcher.carry_out(study, "annotators")
    assert researcher.delete(route(study, "?confirm=yes")).status_code == 409
    assert researcher.delete(route(study, f"?confirm={study.slug}")).status_code == 204
    assert (list(Study.objects.all()), Item.objects.count(), Answer.objects.count()) == ([other], 3, 1)
    assert {file.parent.name for file in settings.MEDIA_ROOT.glob("*/*")} == {str(other.pk)}
