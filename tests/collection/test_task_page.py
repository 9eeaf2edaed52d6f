import pytest

from tests.people import Volunteer, route


@pytest.mark.parametrize("step", ["", "pause/", "close/"])
def test_the_page_is_the_same_whether_or_not_its_id_took_part(researcher, client, step):
    study = researcher.launch(panel="other", exits={"completed": "D0NE", "no_consent": "https://panel.example/{id}"})
    Volunteer(study, external_id="id-known").finish()
    if step:
        researcher.post(route(study, step))
    known, other = (client.get(f"/s/{study.slug}/?external_id={name}") for name in ("id-known", "id-other"))
    assert known.text.replace("id-known", "id-other") == other.text
    assert {**known.headers, "Expires": ""} == {**other.headers, "Expires": ""}


@pytest.mark.parametrize("task", ["slider", "odd_one_out"])
def test_a_preview_begins_with_the_calibration_that_a_launch_would_make(researcher, client, task):
    client.force_login(researcher.user)
    page = client.get(f"/studies/{(study := researcher.draft(5, task=task)).slug}/preview/")
    trials = page.context["config"]["preview"]["trials"]
    shown = [trial.get("items") or [trial[place] for place in ("target", "left", "right")] for trial in trials]
    assert [len({item["id"] for item in items}) for items in shown] == [2] * 11 + [3] * 6
    assert (
        "11 calibration queries" in page.text,
        "answers are saved" in page.context["config"]["texts"]["completed"],
    ) == (True, False)
    assert not study.queries.exists()
