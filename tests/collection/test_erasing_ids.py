import pytest

from crowd.models import Annotator, Study
from tests.collection.test_outcomes import join, launch
from tests.people import Volunteer, route


def list_ids():
    return sorted(Annotator.objects.exclude(external_id="").values_list("external_id", flat=True))


def erase(researcher, study, query=""):
    researcher.post(route(study, "close/"))
    return researcher.post(route(study, f"erase-ids/{query}"))


def launch_pilot(researcher, study):
    pilot = Study.objects.get(slug=researcher.post(route(study, "pilot/")).json()["slug"])
    researcher.put(route(pilot, "calibration/"), [])
    researcher.post(route(pilot, "launch/"))
    return pilot


def test_erasing_takes_the_pilots_ids_and_closes_them(researcher, site):
    study = researcher.draft(3)
    pilot, unused = launch_pilot(researcher, study), launch_pilot(researcher, study)
    Volunteer(pilot, external_id="piloted").finish()
    Volunteer(launch(researcher), external_id="elsewhere")
    researcher.post(route(study, "launch/"))
    assert "1 id in <a" in site.get(f"/studies/{study.slug}/payments/").text
    Volunteer(study, external_id="main").calibrate().finish()
    assert "A pilot is still open" in erase(researcher, study).json()["detail"]
    assert list_ids() == ["elsewhere", "main", "piloted"]
    assert erase(researcher, study, f"?confirm={study.slug}").json() == {"n_erased": 2}
    assert list_ids() == ["elsewhere"]
    assert [researcher.get(route(one)).json()["state"] for one in (pilot, unused)] == ["closed", "open"]
    assert erase(researcher, study).json() == {"n_erased": 0}


def test_erasing_asks_until_everyone_has_left_and_is_decided(researcher, wait):
    Volunteer(study := launch(researcher), external_id="midway").answer()
    assert "1 annotator may still be answering" in erase(researcher, study).json()["detail"]
    wait(hours=1)
    assert "whether to pay 1 annotator" in erase(researcher, study, "?confirm=yes").json()["detail"]
    researcher.patch(route(study, "annotators/1/"), {"payment": "unpaid"})
    assert (erase(researcher, study).json(), list_ids()) == ({"n_erased": 1}, [])


def test_the_page_asks_once_and_then_nobody_gets_a_code_without_being_on_a_list(researcher, site):
    (person := Volunteer(study := launch(researcher), external_id="midway")).answer()
    researcher.post(route(study, "close/"))
    page = f"/studies/{study.slug}/people/erase-ids/"
    assert ("may still be answering" in site.post(page, {"from": "payments"}).text, list_ids()) == (True, ["midway"])
    assert "have been erased" in site.post(page, {"from": "payments", "confirmed": ""}, follow=True).text
    assert [person.send().status_code, join(study, external_id="midway").status_code, list_ids()] == [409, 409, []]


@pytest.mark.parametrize(("move", "state"), [("reopen/", "open"), ("pause/", "paused")])
def test_a_study_without_its_ids_stays_closed(researcher, site, move, state):
    Volunteer(study := launch(researcher), external_id="paid").finish()
    erase(researcher, study)
    assert researcher.post(route(study, move)).status_code == 409
    assert "copy the study" in site.post(f"/studies/{study.slug}/state/", {"state": state}, follow=True).text
    assert join(study, external_id="paid").status_code == 409


def test_a_study_that_had_no_ids_to_erase_can_reopen(researcher):
    Volunteer(study := researcher.launch()).finish()
    assert erase(researcher, study).json() == {"n_erased": 0}
    assert researcher.post(route(study, "reopen/")).status_code == 200
