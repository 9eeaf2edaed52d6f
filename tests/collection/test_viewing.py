import pytest

from tests.people import Volunteer, make_answer, route


def report(person, shown_ms, viewer, trial=None, **more):
    viewing = {"trial": trial or person.trials[0]["id"], "shown_ms": shown_ms, "viewer": viewer}
    return person.post("/api/v1/answers/", {"answers": [], "viewing": viewing, **more})


def test_a_window_can_take_back_only_its_own_viewing_time(researcher):
    person = Volunteer(study := researcher.launch(viewing_ms=500), external_id="p1")
    stored = []
    for shown_ms, viewer in [(500, 1), (200, 1), (100, 2), (10**30, 2), (0, 1)]:
        report(person, shown_ms, viewer)
        first, *others = Volunteer(study, external_id="p1").trials
        stored.append(tuple(first["viewing"].values()))
    assert stored == [(500, 1), (200, 1), (200, 1), (500, 2), (500, 2)]
    assert not any("viewing" in trial for trial in others)


def test_a_viewing_of_another_persons_trial_changes_nothing_and_keeps_the_answers_sent_with_it(researcher):
    study = researcher.launch(viewing_ms=500)
    person, other = Volunteer(study), Volunteer(study)
    report(person, 500, 1, other.trials[0]["id"], answers=[make_answer(person.trials[0])])
    other.send()
    assert ("viewing" in other.trials[0], study.answers.count()) == (False, 1)


@pytest.mark.parametrize("step", ["pause/", "close/"])
def test_a_viewing_leaves_the_trial_open_when_the_study_is_not(researcher, step):
    person = Volunteer(
        study := researcher.launch(viewing_ms=500, panel="other", exits={"completed": "C"}), external_id="p"
    )
    person.answer()
    researcher.post(route(study, step))
    assert report(person, 500, 1).json()["trials"][0]["id"] == person.trials[0]["id"]


@pytest.mark.parametrize("viewing", [None, [], {"trial": 1}, {"trial": 1, "shown_ms": 1, "viewer": 2**31}])
@pytest.mark.database
def test_a_malformed_viewing_is_refused(researcher, viewing):
    person = Volunteer(researcher.launch(viewing_ms=500))
    assert person.post("/api/v1/answers/", {"answers": [], "viewing": viewing}).status_code == 400
