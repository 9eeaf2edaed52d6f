import io

import pytest
from django.core.management import call_command

from crowd.api.urls import urlpatterns
from tests.files import draw
from tests.people import Volunteer, route

MARKUP = "<img src=x onerror=alert(1)>"


def test_users_text_stays_text_on_every_page(researcher, site):
    study = researcher.draft(3, title=MARKUP, question=MARKUP, instructions=MARKUP)
    researcher.upload(study, {"x.png": draw(9)}, names=[MARKUP])
    pages = [site.get(f"/studies/{study.slug}/{tail}") for tail in ("images/", "calibration/", "launch/")]
    researcher.post(route(study, "launch/"))
    Volunteer(study, external_id=MARKUP)
    pages += [site.get(f"/studies/{study.slug}/{tail}") for tail in ("", "people/", "settings/", "calibration/")]
    for page in [*pages, site.get("/"), site.get(f"/s/{study.slug}/")]:
        assert "&lt;img src=x" in page.text
        assert MARKUP not in page.text


@pytest.mark.parametrize(
    "table",
    [
        "target,left,right,slider\na,b,c,3",
        "target,closer,farther\na,b,c",
        "item1,item2,item3,odd\na,b,c,a",
        "item1,item2,item3,central\na,b,c,a",
    ],
)
def test_an_import_of_any_task_has_its_pages(researcher, site, table):
    study = researcher.import_table(table)
    for tail in ("images/", "people/", "results/", "results/models/", "export/", "settings/"):
        assert site.get(f"/studies/{study.slug}/{tail}").status_code == 200, tail


def test_settings_of_a_launched_study_change_only_what_is_safe(researcher, site):
    study = researcher.launch(instructions="One\r\nTwo")
    fields = {"title": "Lutes", "question": "Other?", "answers_per_query": 3, "trials_per_annotator": 20}
    assert site.post(f"/studies/{study.slug}/settings/", fields).status_code == 302
    changed = researcher.get(route(study)).json()
    assert (changed["title"], changed["answers_per_query"], changed["question"]) == ("Lutes", 3, study.question)


def test_the_overview_counts_only_usable_answers(researcher, site):
    study = researcher.launch(calibrated=True, n_queries=4, answers_per_query=2)
    Volunteer(study).calibrate(5).finish(5)
    Volunteer(study).calibrate().finish(-2)
    progress = site.get(study.get_absolute_url()).context["progress"]
    assert (progress.percent, progress.annotators) == (50, {"kept": 1, "pending": 0, "excluded": 1})
    assert [n_answers for _, n_answers in progress.responses] == [0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0]


def test_the_link_uses_the_public_address(researcher, site, settings):
    study = researcher.launch(slug="guitars")
    settings.PUBLIC_URL = "https://lab.example"
    assert 'value="https://lab.example/s/guitars/"' in site.get(study.get_absolute_url()).text


def test_a_draft_shows_volunteers_nothing_of_itself(researcher, client):
    page = client.get(f"/s/{researcher.draft(slug='soon').slug}/")
    assert "has not started" in page.text
    assert "Guitars" not in page.text


def test_the_schema_is_valid_and_has_every_route(client):
    call_command("spectacular", validate=True, fail_on_warn=True, stdout=io.StringIO())
    paths = [path for path in client.get("/api/v1/schema/").json()["paths"] if path.startswith("/api/")]
    assert len(paths) == len([url for url in urlpatterns if url.name not in ("schema", "docs")])
