import pytest

from crowd.models import Study
from crowd.studies import design
from tests.files import draw
from tests.people import route


@pytest.fixture
def between_parts(monkeypatch):
    """Do something once, after the first of a launch's parts is stored."""
    monkeypatch.setattr(design, "BATCH_SIZE", 20)

    def arrange(action):
        waiting = [action]
        monkeypatch.setattr(design.time, "sleep", lambda seconds: seconds and waiting and waiting.pop()())

    return arrange


def test_progress_counts_the_stored_queries(researcher, site, between_parts):
    study, seen = researcher.draft(8, n_queries=50), []
    between_parts(lambda: seen.append(site.get(f"/studies/{study.slug}/launch/progress/").json()))
    assert researcher.post(route(study, "launch/")).json()["n_queries"] == design.count_queries(study) == 50
    assert seen == [{"n_stored": 20}]


@pytest.mark.parametrize("change", ["image", "setting", "design"])
def test_a_change_during_a_launch_calls_it_off(researcher, between_parts, change):
    study = researcher.draft(8, n_queries=50)
    changes = {
        "image": lambda: researcher.upload(study, {"late.png": draw(99)}),
        "setting": lambda: researcher.patch(route(study), {"answers_per_query": 2}),
        "design": lambda: researcher.patch(route(study), {"design": "own"}),
    }
    between_parts(changes[change])
    assert researcher.post(route(study, "launch/")).status_code == 409
    assert Study.objects.get(pk=study.pk).is_draft
    # What the first launch left is never taken for the researcher's own list.
    expected = (400, 0) if change == "design" else (200, 50)
    assert (researcher.post(route(study, "launch/")).status_code, design.count_queries(study)) == expected


def test_of_two_launches_at_once_one_makes_the_queries(researcher, between_parts):
    study = researcher.draft(8, n_queries=50)
    between_parts(lambda: researcher.post(route(study, "launch/")))
    assert researcher.post(route(study, "launch/")).status_code == 409
    assert (Study.objects.get(pk=study.pk).state, design.count_queries(study)) == ("open", 50)
