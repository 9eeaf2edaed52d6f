"""An imported study has no collection, and no page or route may stumble over that."""

import re

import pytest

from crowd.api import urls as api_urls
from crowd.models import Collection
from crowd.web import urls as page_urls
from tests.people import route

TABLE = "target,closer,farther,annotator\na,b,c,ann\nb,c,d,ann\nc,d,a,bo\n"


@pytest.fixture
def study(researcher):
    return researcher.import_table(TABLE)


def list_addresses(urls, study, prefix):
    patterns = [str(path.pattern) for path in urls.urlpatterns]
    of_study = [pattern for pattern in patterns if "<slug:slug>" in pattern and "delete" not in pattern]
    return [prefix + re.sub("<int:.*?>", "1", pattern.replace("<slug:slug>", study.slug)) for pattern in of_study]


def test_no_page_or_route_fails(researcher, site, study):
    assert not Collection.objects.exists()
    for client, urls, prefix in [(site, page_urls, "/"), (researcher, api_urls, "/api/v1/")]:
        for address in list_addresses(urls, study, prefix):
            for reply in (client.get(address), client.post(address, {"max_calibration_errors": 1, "state": "open"})):
                reply.getvalue()
                assert reply.status_code < 500, address


def test_every_tab_leads_to_a_page_and_none_is_about_collecting(site, study):
    menus = re.findall("<nav.*?</nav>", site.get(f"/studies/{study.slug}/settings/").text, re.DOTALL)
    tabs = {
        label.strip(): address
        for address, label in re.findall(r'<a href="(/studies/[^"]*)"[^>]*>([^<]*)<', "".join(menus))
    }
    assert {"Design", "Results", "People", "Export", "Title", "Colleagues", "Changes"} <= tabs.keys()
    assert not {"Collect", "Calibration", "Consent", "Panel", "Preview the study"} & tabs.keys()
    assert {site.get(address).status_code for address in tabs.values()} == {200}


def test_the_api_shows_the_same_keys_and_takes_back_what_it_gave(researcher, study):
    shown = researcher.get(route(study)).json()
    assert (shown["imported"], shown.keys()) == (True, researcher.get(route(researcher.draft())).json().keys())
    assert researcher.patch(route(study), shown | {"title": "Cats"}).json() == shown | {"title": "Cats"}
    refused = researcher.patch(route(study), {"contact": "Me"})
    assert (refused.status_code, refused.json()) == (409, {"detail": "An imported study collects no answers."})


def test_a_draft_with_its_own_list_is_told_that_an_import_deletes_it(researcher, site):
    draft, warning = researcher.draft(3), "The queries that you chose for this draft will be deleted."
    assert warning not in site.get(f"/studies/{draft.slug}/import/").text
    researcher.send_table(draft, "queries/", "target,first,second\n0.png,1.png,2.png\n")
    assert warning in site.get(f"/studies/{draft.slug}/import/").text
