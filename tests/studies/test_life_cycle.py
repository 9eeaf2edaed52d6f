from collections import Counter

import pytest

from crowd.models import Study
from tests.files import draw
from tests.people import list_item_ids, route


def list_queries(study, kind="ordinary"):
    return list_item_ids(study.queries.filter(kind=kind))


def test_a_title_and_images_are_enough_to_launch(researcher):
    study = researcher.launch(12, calibrated=True)
    assert (study.state, study.collection.n_queries, study.collection.answers_per_query) == ("open", 480, 5)
    assert set(Counter(target for target, *_ in list_queries(study)).values()) == {40}
    calibration = list_queries(study, "calibration")
    assert len({target for target, closer, farther in calibration if target == closer != farther}) == 11


def test_the_design_stops_at_the_queries_that_exist_and_leaves_out_calibration(researcher):
    study = researcher.draft(4, n_queries=500)
    a, b, c, _ = sorted(study.items.values_list("id", flat=True))
    researcher.put(route(study, "calibration/"), [{"target": a, "closer": c, "farther": b}])
    assert researcher.post(route(study, "launch/")).json()["n_queries"] == 11
    assert (a, b, c) not in list_queries(study)


def test_launch_needs_three_images_and_happens_once(researcher):
    reply = researcher.post(route(researcher.draft(2), "launch/"))
    assert (reply.status_code, reply.json()) == (400, {"detail": "Upload at least 3 images first."})
    study = researcher.launch(3, calibrated=True)
    assert researcher.post(route(study, "launch/")).status_code == 409
    assert (len(list_queries(study)), study.collection.n_calibration) == (3, 6)


def test_what_answers_depend_on_is_frozen_at_launch(researcher):
    study = researcher.launch()
    replies = [
        researcher.upload(study, {"late.png": draw(99)}),
        researcher.delete(route(study, f"items/{study.items.first().pk}/")),
        researcher.put(route(study, "calibration/"), []),
        researcher.post(route(study, "calibration/obvious/")),
        researcher.delete(route(study)),
        *(researcher.patch(route(study), {name: "7"}) for name in ("slug", "question", "instructions", "n_queries")),
        researcher.patch(route(study), {"question": "Other", "max_calibration_errors": 0}),
    ]
    assert [reply.status_code for reply in replies] == [409] * 10
    changed = researcher.patch(route(study), {"title": "Lutes", "answers_per_query": 7}).json()
    assert (changed["title"], changed["answers_per_query"], changed["max_calibration_errors"]) == ("Lutes", 7, 2)


def test_pause_reopen_and_close(researcher):
    assert researcher.post(route(researcher.draft(3), "reopen/")).status_code == 409
    study = researcher.launch()
    states = [researcher.post(route(study, move)).json()["state"] for move in ("pause/", "close/", "reopen/")]
    assert states == ["paused", "closed", "open"]


def test_a_deleted_draft_leaves_no_files(researcher, settings, django_capture_on_commit_callbacks):
    study = researcher.draft(4)
    researcher.post(route(study, "calibration/obvious/"))
    with django_capture_on_commit_callbacks(execute=True):
        assert researcher.delete(route(study)).status_code == 204
    assert not Study.objects.exists()
    assert not list(settings.MEDIA_ROOT.glob("*/*"))


@pytest.mark.parametrize(
    "fields",
    [
        {"title": ""},
        {"slug": "taken"},
        {"slug": "a/b"},
        {"n_queries": 0},
        {"n_queries": 10**6 + 1},
        {"answers_per_query": 0},
        {"trials_per_annotator": -1},
        {"n_querys": 5},
    ],
)
def test_a_bad_field_is_named(researcher, fields):
    researcher.draft(slug="taken")
    reply = researcher.post("/api/v1/studies/", {"title": "Guitars", **fields})
    assert (reply.status_code, list(reply.json())) == (400, list(fields))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(0, 1, 1)], "must differ"),
        ([(0, 1, 0)], "must differ"),
        ([(0, 1, 3)], "not in this study"),
        ([(0, 1, 2), (0, 2, 1)], "query 2 is the same as query 1"),
    ],
)
def test_bad_calibration_is_refused_and_the_old_stays(researcher, rows, cause):
    study = researcher.draft(3)
    old = researcher.post(route(study, "calibration/obvious/")).json()
    ids = [*study.items.values_list("id", flat=True), researcher.draft(1).items.get().pk]
    body = [{"target": ids[target], "closer": ids[closer], "farther": ids[farther]} for target, closer, farther in rows]
    assert cause in researcher.put(route(study, "calibration/"), body).json()["detail"]
    assert researcher.get(route(study, "calibration/")).json() == old
