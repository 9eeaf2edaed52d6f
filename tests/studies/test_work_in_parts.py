from itertools import combinations

import pytest
from django.db import OperationalError

from crowd.models import Annotator, Answer, Item, Study
from crowd.studies import design, staging
from tests.files import draw
from tests.people import route

TABLE = "target,closer,farther,annotator\n" + "".join(f"a{n % 30},b,c,p{n % 7}\n" for n in range(100))


@pytest.fixture
def between_parts(monkeypatch):
    """Do something once, after the first of a long job's parts is stored."""
    monkeypatch.setattr(staging, "FIRST_PART_SIZE", 20)

    def arrange(action):
        waiting = [action]
        monkeypatch.setattr(staging, "pause", lambda: waiting and waiting.pop()())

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


def count_rows():
    return [rows.count() for rows in (Study.with_hidden, Item.objects, Annotator.objects, Answer.objects)]


def fail():
    raise OperationalError("database or disk is full")


def test_nobody_sees_an_import_before_it_is_whole(researcher, between_parts):
    study, seen = researcher.draft(3), []

    def look():
        lists = (researcher.get(route(study, "annotators/")).json(), researcher.download(study, "answers.csv"))
        seen.extend([*map(len, lists), study.items.count(), len(researcher.get("/api/v1/studies/").json())])

    between_parts(look)
    assert researcher.send_table(study, "import/", TABLE).status_code == 201
    assert (seen, study.answers.count()) == ([0, 0, 3, 1], 100)


@pytest.mark.parametrize("can_clean_up", [True, False])
def test_an_import_that_fails_leaves_nothing(researcher, between_parts, monkeypatch, wait, can_clean_up):
    study, before = researcher.draft(3), count_rows()
    between_parts(fail)
    with monkeypatch.context() as patch:
        if not can_clean_up:
            patch.setattr(staging, "purge", lambda *_, **__: fail())
        assert researcher.send_table(study, "import/", TABLE).status_code == 503
    assert (count_rows() == before, Study.objects.get().is_draft) == (can_clean_up, True)
    wait(minutes=3)
    staging.purge_abandoned(60)
    assert count_rows() == before
    assert researcher.send_table(study, "import/", TABLE).status_code == 201


def test_a_deletion_that_is_cut_off_shows_nothing_and_is_finished_later(researcher, between_parts, wait):
    study = researcher.import_table(TABLE)
    between_parts(fail)
    researcher.delete(route(study, f"?confirm={study.slug}"))
    assert (researcher.get(route(study)).status_code, Answer.objects.exists()) == (404, True)
    wait(minutes=3)
    staging.purge_abandoned(60)
    assert count_rows() == [0] * 4


def test_an_own_list_that_fails_leaves_the_one_before(researcher, between_parts):
    study = researcher.draft(8)
    researcher.send_table(study, "queries/", "0.png,1.png,2.png\n")
    between_parts(fail)
    table = "".join(f"{a}.png,{b}.png,{c}.png\n" for a, b, c in combinations(range(8), 3))
    assert (researcher.send_table(study, "queries/", table).status_code, design.count_queries(study)) == (503, 1)
