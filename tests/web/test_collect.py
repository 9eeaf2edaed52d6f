import re

from tests.people import Volunteer, route


def test_collect_leads_from_waiting_to_the_results(researcher, site):
    study = researcher.launch(n_queries=3, answers_per_query=1)

    def read():
        page = site.get(study.get_absolute_url())
        return page.context["headline"], re.findall(r'primary"[^>]*>([^<]*)', page.text)

    assert read() == ("Waiting for the first annotator", ["Copy link"])
    (person := Volunteer(study)).answer()
    assert read() == ("Collecting answers", ["Copy link"])
    researcher.post(route(study, "pause/"))
    assert read() == ("This study is paused", ["Reopen"])
    researcher.post(route(study, "reopen/"))
    person.finish()
    assert read() == ("Every planned answer is in", ["Close"])
    researcher.post(route(study, "close/"))
    assert read() == ("This study is closed", ["See the results"])


def test_only_someone_who_may_import_is_asked_for_files(researcher, site):
    page = f"/studies/{(study := researcher.draft()).slug}/import/"
    assert "Choose files" in site.get(page).text
    site.force_login(researcher.share(study, "viewer").user)
    assert "Choose files" not in site.get(page).text
