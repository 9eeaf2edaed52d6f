"""Changing a draft's task, medium or conditions rechecks what was written for the old ones."""

import pytest
from django.core.files.storage import default_storage

from crowd.media import MEDIA
from crowd.media.base import adapt_procedure
from crowd.models import Query, Study
from crowd.studies.rewording import reword
from tercet.tasks import PROCEDURES, TASKS
from tests.people import Volunteer, judge_by_id, name_queries, route

OWN = "Judge by mood alone."
SLIDER = PROCEDURES["slider"]
CONDITIONS = [{"name": "shape", "question": "By shape?"}, {"name": "colour", "question": "By colour?"}]


def upload_words(researcher, study):
    researcher.upload(study, {"words.txt": b"oak\nelm\nash\npine\nfir\n"})


def list_known(researcher, study):
    return [tuple(row.values()) for row in researcher.get(route(study, "calibration/")).json()]


def put_known(researcher, study, rows):
    known = [dict(zip(("target", "closer", "farther"), row, strict=True)) for row in rows]
    assert researcher.put(route(study, "calibration/"), known).status_code == 200


def list_ids(study):
    return list(study.items.order_by("id").values_list("id", flat=True))


def make(researcher, study, kind):
    reply = researcher.post(route(study, f"{kind}/"))
    assert reply.status_code == 201, reply.json()
    return Study.objects.get(slug=reply.json()["slug"])


def test_an_added_sentence_survives_every_change_of_task_and_medium():
    defaults = [adapt_procedure(TASKS[task], medium) for task in PROCEDURES for medium in MEDIA.values()]
    edits = [
        lambda text: f"{text} {OWN}",
        lambda text: f"{OWN}\n\n{text}",
        lambda text: text.replace(". ", f". {OWN} ", 1),
        lambda text: f"{text[:-1]} in colour{text[-1]}",
    ]
    for old in defaults:
        for new in defaults:
            for before, after in [(old.instructions, new.instructions), (old.question, new.question)]:
                assert [reword(edit(before), before, after) for edit in edits] == [edit(after) for edit in edits]


def test_annotators_read_about_the_task_and_the_medium_that_they_get(researcher, site):
    study = researcher.draft(instructions=f"{SLIDER.instructions} {OWN}")
    upload_words(researcher, study)
    researcher.patch(route(study), {"task": "odd_one_out"})
    expected = "You will see three texts. Choose the one that is least like the other two."
    plan = site.get(f"/studies/{study.slug}/launch/")
    researcher.post(route(study, "launch/"))
    for page in (plan.text, site.get(f"/s/{study.slug}/").text):
        assert (expected in page, f"first impression. {OWN}" in page, "Move the slider" in page) == (True, True, False)
    assert plan.context["warnings"] == []


def test_a_conditions_own_wording_follows_the_task_and_the_medium(researcher, site):
    conditions = [{"name": name, "question": f"{SLIDER.question[:-1]} in {name}?"} for name in ("shape", "colour")]
    upload_words(researcher, study := researcher.draft(conditions=conditions))
    researcher.patch(route(study), {"task": "odd_one_out"})
    page = site.get(f"/studies/{study.slug}/launch/").text
    assert all(f"Which text is the odd one out in {name}?" in page for name in ("shape", "colour"))


def test_launch_points_to_the_researchers_own_words_that_no_longer_fit(researcher, site):
    study = researcher.draft(instructions="Use the Slider.", question="Which picture is sadder?")
    upload_words(researcher, study)
    assert researcher.patch(route(study), {"task": "choice"}).json()["instructions"] == "Use the Slider."
    warnings = site.get(f"/studies/{study.slug}/launch/").context["warnings"]
    assert [warning.text.partition(",")[0] for warning in warnings] == [
        "The question says “picture”",
        "The instructions say “Slider”",
    ]


def test_a_translated_attention_check_does_not_outlive_its_task(researcher, site):
    study = researcher.draft(texts={"attention_left": "Regler ganz nach links.", "stop": "Halt"})
    url, form = f"/studies/{study.slug}/settings/", researcher.get(route(study)).json()
    form = {name: form[name] for name in ("title", "question", "instructions", "answers_per_query")}
    form |= {"trials_per_annotator": 100, "task": "odd_one_out"}
    assert "Regler ganz nach links." in site.post(url, form).context["question"].text
    assert Study.objects.get().task == "slider"
    site.post(url, form | {"confirmed": ""})
    assert list(Study.objects.values_list("task", "collection__texts")) == [("odd_one_out", {"stop": "Halt"})]


@pytest.fixture
def conflicted(researcher):
    """Without a target, the first two of its calibration queries contradict each other, and the next two are one."""
    a, b, c, d, e, f = list_ids(study := researcher.draft(6))
    put_known(researcher, study, [(a, b, c), (b, c, a), (d, e, f), (e, d, f), (a, a, f)])
    study.sound = [(d, e, f), (a, a, f)]
    return study


def test_a_change_of_task_keeps_only_the_calibration_that_agrees_with_itself(researcher, conflicted):
    assert researcher.patch(route(conflicted), {"task": "choice"}).json()["n_calibration"] == 5
    assert researcher.patch(route(conflicted), {"task": "odd_one_out"}).json()["n_calibration"] == 2
    assert list_known(researcher, conflicted) == conflicted.sound


def test_losing_all_calibration_to_a_change_of_task_is_no_choice_to_have_none(researcher):
    a, b, c, *_ = list_ids(study := researcher.draft(6))
    put_known(researcher, study, [(a, b, c), (b, c, a)])
    researcher.patch(route(study), {"task": "odd_one_out"})
    assert researcher.post(route(study, "launch/")).json()["n_calibration"] == 11


def test_conflicts_that_a_launched_study_has_are_not_copied(researcher, conflicted):
    researcher.post(route(conflicted, "launch/"))
    Study.objects.update(task="odd_one_out")
    assert make(researcher, conflicted, "copy").collection.n_calibration == 2


def test_shared_queries_that_became_one_are_asked_once(researcher):
    study = researcher.draft(8)
    assert researcher.send_table(study, "shared-queries/", "0,1,2\n1,0,2\n3,4,5\n").status_code < 300
    researcher.patch(route(study), {"task": "odd_one_out"})
    assert researcher.post(route(study, "launch/")).json()["n_shared_queries"] == 2
    assert study.queries.filter(kind=Query.Kind.SHARED).count() == 2


def test_removing_all_calibration_asks_first(researcher, site, conflicted):
    url = f"/studies/{conflicted.slug}/calibration/change/"
    assert "deletes your 5 calibration queries" in site.post(url, {"change": "none"}).text
    assert len(list_known(researcher, conflicted)) == 5
    site.post(url, {"change": "none", "confirmed": ""})
    assert list_known(researcher, conflicted) == []


@pytest.mark.parametrize("kind", ["copy", "pilot"])
def test_a_copy_that_fails_leaves_nothing(researcher, site, settings, transactional_db, kind):
    study = researcher.draft(4)
    default_storage.delete(study.items.get(name="3.png").image.name)
    files = set(settings.MEDIA_ROOT.rglob("*.*"))
    assert "a file of 3.png is missing" in researcher.post(route(study, f"{kind}/")).json()["detail"]
    assert "a file of 3.png is missing" in site.post(f"/studies/{study.slug}/{kind}/", follow=True).text
    assert (list(Study.with_hidden.all()), set(settings.MEDIA_ROOT.rglob("*.*"))) == ([study], files)


def test_nobody_sees_a_copy_before_its_last_step_has_succeeded(researcher, conflicted, monkeypatch):
    def fail(**_):
        raise OSError("The disk is full")

    monkeypatch.setattr("crowd.studies.calibration.set_calibration", fail)
    # As if the process were killed, and could not clean up.
    monkeypatch.setattr("crowd.studies.copies.purge", lambda *_, **__: None)
    assert researcher.post(route(conflicted, "copy/")).status_code == 503
    assert (list(Study.objects.all()), Study.with_hidden.exclude(purge_at=None).count()) == ([conflicted], 1)


@pytest.mark.parametrize(
    ("n_items", "fields", "expected"),
    [(12, {}, None), (5, {}, None), (5, {"n_shared_queries": 4}, None), (6, {"design": "tree"}, None)]
    + [(12, {"n_queries": n}, n) for n in (100, 500)],
)
def test_a_copy_has_the_number_of_queries_only_if_it_was_typed(researcher, n_items, fields, expected):
    assert make(researcher, researcher.launch(n_items, **fields), "copy").collection.n_queries == expected


def test_a_copy_keeps_an_own_list_that_is_not_in_use_and_a_pilot_does_not(researcher):
    study = researcher.draft(6)
    researcher.send_table(study, "queries/", "0,1,2\n3,2,1\n5,0,4\n")
    researcher.patch(route(study), {"design": "balanced"})
    copy, pilot = (make(researcher, study, kind) for kind in ("copy", "pilot"))
    original, copied = name_queries(study), name_queries(copy)
    assert (copy.collection.design, len(copied), copied, pilot.queries.count()) == ("balanced", 3, original, 0)


def run_pilot(researcher, study, *conditions):
    researcher.put(route(study, "calibration/"), [])
    researcher.post(route(pilot := make(researcher, study, "pilot"), "launch/"))
    for condition in conditions:
        Volunteer(pilot, **({"condition": condition} if condition else {})).finish(judge_by_id)
    return pilot


def count_proposed(site, study):
    return site.get(f"/studies/{study.slug}/calibration/").context["n_proposed"]


def test_a_pilots_query_is_unanimous_only_if_every_condition_answered_it(researcher, site):
    study = researcher.draft(5, conditions=CONDITIONS)
    pilot = run_pilot(researcher, study, "shape", "shape", "shape", "colour", "colour")
    assert "in each condition" in researcher.post(route(study, "calibration/from-pilot/")).json()["detail"]
    Volunteer(pilot, condition="colour").finish(judge_by_id)
    assert count_proposed(site, study) > 11
    researcher.patch(route(study), {"conditions": [*CONDITIONS, {"name": "size", "question": "By size?"}]})
    assert count_proposed(site, study) == 0


@pytest.mark.parametrize(
    ("change", "is_timed"),
    [
        ({"question": "Which is heavier?"}, True),
        ({"instructions": OWN}, True),
        ({"task": "odd_one_out"}, False),
        ({"viewing_ms": 300}, False),
    ],
)
def test_a_pilot_counts_only_for_what_it_asked(researcher, site, change, is_timed):
    run_pilot(researcher, study := researcher.draft(5), "", "", "")
    assert count_proposed(site, study) > 11
    researcher.patch(route(study), change)
    assert count_proposed(site, study) == 0
    assert "Create a new pilot" in site.get(f"/studies/{study.slug}/calibration/").text
    assert researcher.get(route(study, "plan/")).json()["is_timed_by_pilot"] == is_timed
