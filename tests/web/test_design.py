"""The study's header, the menu of Design, long lists, and the change log."""

import re

import pytest

from crowd.models import Study
from crowd.studies.history import describe_change
from crowd.web import items, studies
from crowd.web.change_log import word_entry
from tests.people import route

LONG = "Nobody reads this. " * 11


def read_links(page, label):
    """Each link of this navigation, and whether it is marked as current."""
    nav = re.search(f'<nav[^>]* aria-label="{label}">(.*?)</nav>', page.text, re.DOTALL)[1]
    links = re.findall("<a(.*?)>(.*?)</a>", re.sub(r'<span class="step">\d</span>', "", nav), re.DOTALL)
    return {text.strip(): "aria-current" in attributes for attributes, text in links}


def test_each_page_marks_its_place(researcher, site):
    draft, study = researcher.draft(3), researcher.launch()
    places = {"consent/": "Design", "": "Collect", "results/": "Results", "people/": "People", "export/": "Export"}
    for tail, place in places.items():
        tabs = read_links(site.get(f"/studies/{study.slug}/{tail}"), "Study")
        assert tabs == {name: name == place for name in places.values()}
    for tail, tab in {"calibration/": "Calibration", "consent/": "Settings"}.items():
        tabs = read_links(site.get(f"/studies/{draft.slug}/{tail}"), "Study")
        assert [name for name, is_current in tabs.items() if is_current] == [tab]


def test_the_menu_shows_only_what_applies(researcher, site, client):
    draft, study = researcher.draft(3), researcher.launch()
    before = read_links(site.get(f"/studies/{draft.slug}/consent/"), "Settings").keys()
    after = read_links(site.get(f"/studies/{study.slug}/consent/"), "Design").keys()
    assert before - after == {"Conditions", "Questionnaire", "Sessions", "Panel"}
    assert after - before == {"Images", "Calibration", "Changes"}
    client.force_login(researcher.share(study, "viewer").user)
    page = client.get(f"/studies/{study.slug}/consent/")
    assert after - read_links(page, "Design").keys() == {"Colleagues", "Copy or delete"}
    assert ">Save<" not in page.text


def test_items_are_paged_and_found_and_a_removal_keeps_the_place(researcher, site, monkeypatch):
    monkeypatch.setattr(items, "ITEMS_PER_PAGE", 5)
    study = researcher.draft(12)
    address = f"/studies/{study.slug}/images/"
    assert [item.name for item in site.get(address, {"page": 3}).context["page"]] == ["10.png", "11.png"]
    page = site.post(f"{address}remove/?q=1.PNG", {"item": study.items.get(name="1.png").pk}, follow=True)
    assert ([item.name for item in page.context["page"]], "11 images" in page.text) == (["11.png"], True)
    assert "No image has that" in site.get(address, {"q": "lute"}).text


def test_studies_are_paged_and_found_and_a_closed_one_opens_on_its_results(researcher, site, monkeypatch):
    monkeypatch.setattr(studies, "STUDIES_PER_PAGE", 1)
    study = researcher.launch()
    researcher.post(route(study, "close/"))
    filled = {name: value or "" for name, value in site.get("/new/").context["form"].initial.items()}
    created = site.post("/new/", filled | {"title": "Lutes", "imports": ""})
    assert created.url == f"/studies/{Study.objects.get(title='Lutes').slug}/import/"
    results = f'href="/studies/{study.slug}/results/"'
    assert [results in site.get("/", query).text for query in ({}, {"page": 2}, {"q": "guitar"})] == [False, True, True]


def test_the_change_log_uses_the_words_of_the_settings(researcher, site):
    study = researcher.launch()
    researcher.patch(route(study), {"closes_when_flat": True, "title": "<b>Lutes"})
    text = " ".join(site.get(f"/studies/{study.slug}/changes/").text.split())
    assert "<strong>Close when the map stops improving</strong> turned on" in text
    assert "<strong>Title</strong> changed from “Guitars” to “&lt;b&gt;Lutes”" in text


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("Uses features: False → True", "Using item features for maps turned on"),
        ("A setting of an old release: True → False", "A setting of an old release turned off"),
        ("State: “paused” → “open”", "Reopened the study."),
        ("Answer budget: 3 → none", "Close after this many answers removed (it was 3)"),
        ("Hourly pay: 9.50 → 12.00", "Hourly pay changed from 9.50 to 12.00"),
        ("Title: “True → False” → “a: b”", "Title changed from “True → False” to “a: b”"),
        ("Exits, completed: none → “C1”", "Completion code for “Finished” set to “C1”"),
        ("Texts, confirm: none → “OK”", "Your wording of “Confirm” set to “OK”"),
        (
            f"Consent: {describe_change(f'Five years. {LONG}', f'Ten years. {LONG}Or call.')} (consent version 2)",
            "Consent text changed from “Five years.” to “Ten years.”;\ngained “Or call.” (now consent version 2)",
        ),
        ("Excluded A0001.", "Excluded A0001."),
    ],
)
def test_stored_entries_are_put_into_words(stored, shown):
    assert " ".join(word_entry(Study(), stored)).strip() == shown
