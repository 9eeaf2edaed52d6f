"""A pilot has its study's team, and does not outlive it unnoticed."""

import pytest

from crowd.models import Answer, Study
from tests.people import Volunteer, route


def make_pilot(researcher, study):
    return Study.objects.get(slug=researcher.post(route(study, "pilot/")).json()["slug"])


@pytest.fixture
def study(researcher):
    return researcher.draft(6)


@pytest.fixture
def editor(researcher, study):
    return researcher.share(study, "editor")


@pytest.fixture
def pilot(researcher, study, editor):
    pilot = make_pilot(editor, study)
    researcher.post(route(pilot, "launch/"))
    Volunteer(pilot, external_id="paid").answer()
    return pilot


def test_a_role_on_a_pilot_is_the_role_on_its_study(researcher, site, study, editor, pilot):
    def try_out(colleague):
        return [colleague.get(route(pilot, tail)).status_code for tail in ("", "payments.csv")]

    assert (try_out(editor), try_out(researcher.share(study, "viewer"))) == ([200, 200], [200, 403])
    member = study.memberships.get(user=editor.user).pk
    for role, statuses in (("viewer", [200, 403]), ("", [404, 404])):
        site.post(f"/studies/{study.slug}/sharing/", {"member": member, "role": role})
        assert try_out(editor) == statuses
    assert editor.get("/api/v1/studies/").json() == []


def test_a_pilots_pilot_has_the_same_team(researcher, study):
    inner = make_pilot(researcher, make_pilot(researcher, study))
    viewer = researcher.share(study, "viewer")
    assert (viewer.get(route(inner)).status_code, viewer.patch(route(inner), {}).status_code) == (200, 403)


def test_nobody_is_invited_to_a_pilot_alone(site, study, pilot):
    page = site.post(f"/studies/{pilot.slug}/sharing/", {"role": "editor"})
    assert (f"/studies/{study.slug}/sharing/" in page.text, pilot.invitations.count()) == (True, 0)


def test_the_api_closes_the_pilot_and_leaves_it_to_its_owner(researcher, study, editor, pilot):
    draft = make_pilot(researcher, study)
    assert researcher.delete(route(study)).status_code == 204
    left = [(row["slug"], row["title"], row["state"]) for row in researcher.get("/api/v1/studies/").json()]
    assert left == [(pilot.slug, "Pilot of Guitars", "closed"), (draft.slug, "Pilot of Guitars", "draft")]
    assert (Answer.objects.count(), editor.get(route(pilot)).status_code) == (1, 404)


def test_the_page_names_the_pilot_and_keeps_it_unless_asked(site, study, pilot):
    assert "Also delete its pilot “Guitars”" in site.get(f"/studies/{study.slug}/manage/").text
    assert "kept as “Pilot of Guitars”" in site.post(f"/studies/{study.slug}/delete/", follow=True).text
    assert (Study.objects.get().state, Answer.objects.count()) == ("closed", 1)


def test_a_launched_pilot_goes_only_with_the_slug_and_takes_no_other_study_along(researcher, site, study, pilot):
    other = researcher.draft()
    url, chosen = f"/studies/{study.slug}/delete/", {"pilot": [pilot.slug, other.slug]}
    assert "destroys its answers" in site.post(url, chosen, follow=True).text
    assert Study.objects.count() == 3
    site.post(url, chosen | {"confirm": study.slug})
    assert (list(Study.objects.all()), Answer.objects.count()) == ([other], 0)
