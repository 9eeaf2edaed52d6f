import io
import zipfile

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from crowd.analysis.execution import execute_run
from crowd.demo import rehearsal
from crowd.models import Annotator, Erasure, Profile, Study
from tercet.tasks import PROCEDURES
from tests.collection.test_questionnaire import QUESTIONS
from tests.people import route

CHECKS = {"n_attention_checks": 2, "n_repeats": 1, "n_shared_queries": 2}


def rehearse(researcher, study):
    reply = researcher.post(route(study, "rehearse/"))
    assert reply.status_code == 201, reply.json()
    return Study.objects.get(slug=reply.json()["slug"])


def is_complete(researcher, study):
    progress = researcher.get(route(study, "progress/")).json()
    return progress["n_places_filled"] == progress["n_wanted"]


@pytest.mark.parametrize("task", PROCEDURES)
def test_careful_simulated_annotators_pass_the_checks_of_each_task(researcher, task):
    sizes = {"n_items_per_trial": 5} if task == "arrangement" else {}
    study = researcher.draft(13, task=task, n_queries=8, answers_per_query=2, **CHECKS, **sizes)
    copy = rehearse(researcher, study)
    assert (copy.state, is_complete(researcher, copy), study.annotators.count()) == ("closed", True, 0)
    people = copy.annotators.values_list("status", "is_simulated", "calibration_wrong", "attention_wrong")
    assert set(people) == {("kept", True, 0, 0)}


def test_a_rehearsal_goes_through_blocks_sessions_and_questions(researcher):
    study = researcher.draft(
        8,
        conditions=[{"name": "shape"}, {"name": "colour"}],
        assignment="within",
        sessions=[{"name": "before"}, {"name": "after", "min_gap_hours": 24}],
        questionnaire=QUESTIONS,
        comprehension_question="What do you compare?",
        comprehension_options=["Images", "Sounds"],
        n_queries=12,
        trials_per_annotator=6,
        answers_per_query=6,
        panel="prolific",
        **CHECKS,
    )
    copy = rehearse(researcher, study)
    kept = copy.annotators.filter(status=Annotator.Status.KEPT)
    assert kept.filter(session=1).count() == kept.filter(session=2).count() >= 12
    # The guesser was excluded, replaced, and not invited back.
    assert list(copy.annotators.exclude(pk__in=kept).values_list("number", "session")) == [(10, 1)]
    assert is_complete(researcher, copy)
    assert Profile.objects.filter(annotator__in=kept).count() == 2 * kept.count()
    assert (copy.collection.panel, copy.owner, study.pilots.exists()) == ("", None, False)


def test_everyone_answers_the_whole_list(researcher):
    study = researcher.draft(5, n_passes=3, answers_per_query=2)
    researcher.send_table(study, "queries/", "target,a,b\n0.png,1.png,2.png\n3.png,1.png,4.png")
    assert [person.n_ordinary_answers for person in rehearse(researcher, study).annotators.all()] == [6, 6]


def test_observers_of_a_physical_scale_see_its_square_root(researcher):
    study = researcher.draft(9, task="choice", n_passes=20, answers_per_query=1)
    # In the first, the two intervals are physically equal. In the second, the lower is the shorter.
    researcher.send_table(study, "queries/", "target,a,b\n2.png,0.png,4.png\n3.png,0.png,7.png")
    answers = researcher.download(rehearse(researcher, study), "answers.csv")
    choices = [row["choice"] for row in answers if row["kind"] == "ordinary"]
    assert len(choices) == 40
    assert choices.count("0.png") <= 4


@pytest.mark.django_db(transaction=True)
def test_results_and_files_say_that_they_are_simulated(researcher, site):
    copy = rehearse(researcher, researcher.draft(8, task="odd_one_out", n_queries=50, answers_per_query=3))
    execute_run((run := copy.runs.get(method="auto")).pk, "worker")
    figure = researcher.get(f"/api/v1/runs/{run.pk}/figure.svg")
    assert b">Simulated<" in figure.getvalue()
    archive = researcher.get(route(copy, "archive.zip"))
    assert b"simulated" in zipfile.ZipFile(io.BytesIO(archive.getvalue())).read("methods.txt")
    for reply in (figure, archive, site.get(route(copy, "items.csv"))):
        assert 'filename="simulated-' in reply["Content-Disposition"]
    assert "simulated" not in researcher.get(route(copy.rehearsal_of, "items.csv"))["Content-Disposition"]
    for page in ("", "results/", "people/", "export/", "manage/"):
        assert "This is a rehearsal" in site.get(f"/studies/{copy.slug}/{page}", follow=True).text


def test_a_rehearsal_is_replaced_and_thrown_away(researcher, outsider):
    study = researcher.draft(5, n_queries=5, answers_per_query=1)
    editor, first = researcher.share(study, "editor"), rehearse(researcher, study)
    second = rehearse(editor, study)
    assert list(Study.with_hidden.order_by("id")) == [study, second] != [study, first]
    assert [one.get(route(second)).status_code for one in (researcher, editor, outsider)] == [200, 200, 404]
    assert APIClient().post(route(second, "annotators/"), {"consent": True}).status_code == 409
    assert {researcher.post(route(second, to)).status_code for to in ("copy/", "pilot/", "rehearse/")} == {409}
    assert researcher.delete(route(second)).status_code == 204
    assert not Erasure.objects.exists()
    rehearse(researcher, study)
    assert researcher.delete(route(study)).status_code == 204
    assert not Study.with_hidden.exists()


def test_one_that_is_under_way_is_neither_shown_nor_doubled(researcher, wait):
    study = researcher.draft(5, n_queries=5, answers_per_query=1)
    first = rehearse(researcher, study)
    Study.objects.filter(pk=first.pk).update(state="open", created_at=timezone.now())
    assert researcher.get(route(first)).status_code == 404
    assert APIClient().post(route(first, "annotators/"), {"consent": True}).status_code == 409
    assert researcher.post(route(study, "rehearse/")).status_code == 409
    wait(minutes=5)
    assert [rehearse(researcher, study)] == list(study.rehearsals.all())


def test_the_size_is_capped(researcher, monkeypatch):
    monkeypatch.setattr(rehearsal, "MAX_ANSWERS", 100)
    assert rehearse(researcher, researcher.draft(8, trials_per_annotator=19)).count_answers() == 90
    for study in (researcher.draft(8), researcher.draft(2)):
        assert (researcher.post(route(study, "rehearse/")).status_code, study.rehearsals.count()) == (400, 0)
