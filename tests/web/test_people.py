"""The table of annotators, and one person's page."""

import re

import numpy as np
import pytest

from crowd.analysis.results import store_result
from crowd.models import Annotator
from tercet.analyses.annotators import AnnotatorsResult
from tercet.analyses.base import AnnotatorArray
from tercet.statistics.diagnostics import MEASURES, Typical
from tests.people import Volunteer

# By number. The fourth person joined after the check.
CHECKED = {1: (0.9, ""), 2: (0.5, "disagrees fast"), 3: (0.7, "different"), 5: (0.6, "fast")}


@pytest.fixture
def study(researcher):
    study = researcher.launch(calibrated=True, conditions=[{"name": "Shape"}, {"name": "Colour"}])
    conditions = list(study.conditions.all())
    people = Annotator.objects.bulk_create(
        Annotator(
            study=study,
            number=number,
            condition=conditions[number % 2],
            external_id=f"id-{'abcde'[number - 1]}",
            status="excluded" if n_wrong > 2 else "kept",
            n_answers=11 + 10 * number,
            calibration_right=11 - n_wrong,
            calibration_wrong=n_wrong,
        )
        for number, n_wrong in enumerate([1, 0, 2, 0, 4], 1)
    )
    measures = np.full((len(CHECKED), len(MEASURES)), np.nan)
    measures[:, MEASURES.index("agreement")] = [agreement for agreement, _ in CHECKED.values()]
    measures[:, MEASURES.index("left_share")] = [0.5, 1, 0.4, 0.6]
    flags = [flags for _, flags in CHECKED.values()]
    result = AnnotatorsResult(
        task=study.task,
        has_conditions=True,
        has_adaptive_queries=False,
        n_answers=110,
        n_annotators=4,
        n_flagged=2,
        n_different=1,
        n_unclear=0,
        typical=Typical(0.7, None, None),
        annotators=AnnotatorArray(np.array([people[number - 1].pk for number in CHECKED])),
        measures=AnnotatorArray(measures),
        flags=AnnotatorArray(np.array(flags)),
        is_excludable=AnnotatorArray(np.array(["fast" in text for text in flags])),
    )
    check = study.runs.create(method="annotators", status="done", parameters={}, seed=0, revision=0)
    store_result(check, result)
    return study


def list_numbers(site, study, query=""):
    return [row.annotator.number for row in site.get(f"/studies/{study.slug}/people/?{query}").context["rows"]]


def test_the_table_sorts_and_filters(site, study):
    expected = {
        "sort=-annotator": [5, 4, 3, 2, 1],
        "sort=status": [5, 1, 2, 3, 4],
        "sort=condition": [2, 4, 1, 3, 5],
        "sort=calibration": [5, 3, 1, 2, 4],
        "sort=-answers": [5, 4, 3, 2, 1],
        "sort=agreement": [2, 5, 3, 1, 4],
        "sort=-agreement": [1, 3, 5, 2, 4],
        "sort=-flags": [2, 5, 3, 1, 4],
        "status=excluded": [5],
        "flag=any": [2, 5],
        "flag=different": [3],
        "flag=fast&status=kept": [2],
        "condition=2&sort=agreement": [5, 3, 1],
        "find=ID-c": [3],
        "find=A0004": [4],
        "sort=token_hash&status=x&flag=y&condition=²&page=z&check=9&find=%00": [1, 2, 3, 4, 5],
    }
    assert {query: list_numbers(site, study, query) for query in expected} == expected


def test_the_page_says_who_counts_and_its_links_keep_the_view(site, study, monkeypatch):
    monkeypatch.setattr("crowd.web.annotators.PAGE_SIZE", 2)
    page = site.get(f"/studies/{study.slug}/people/?status=kept&sort=agreement&page=2")
    assert "The answers of 4 of 5 people count: 1 is excluded." in page.text
    assert [row.annotator.number for row in page.context["rows"]] == [1, 4]
    assert re.findall(r'aria-sort="(\w+)">\s*<a href="(.*?)"', page.text) == [
        ("ascending", "?status=kept&amp;sort=-agreement")
    ]


def test_only_flagged_people_who_are_listed_are_offered_for_exclusion(site, study):
    def list_offered(query):
        return site.get(f"/studies/{study.slug}/people/?{query}").context.get("excludable")

    assert list(map(list_offered, ["flag=any", "flag=any&condition=2", "flag=different", ""])) == [[2], [], None, None]


def test_a_viewer_neither_sees_nor_finds_ids_and_decides_nothing(researcher, client, study):
    client.force_login(researcher.share(study, "viewer").user)
    assert (list_numbers(client, study, "find=id-c"), list_numbers(client, study, "find=a3")) == ([], [3])
    for tail in ("people/?flag=any", "people/2/", ""):
        main = client.get(f"/studies/{study.slug}/{tail}").text.partition("<main")[2]
        assert ("id-b" in main, re.findall(r'<button(?! type="button")[^>]*>(?!Filter)', main)) == (False, []), tail
    for tail in ("2/override/", "2/withdraw/", "erase-ids/"):
        assert client.post(f"/studies/{study.slug}/people/{tail}", {"confirmed": ""}).status_code == 403


def test_a_person_is_set_beside_the_typical_one_and_leads_on_after_a_decision(site, study):
    address = f"/studies/{study.slug}/people/2/?status=kept&sort=agreement"
    page = site.get(address)
    assert "too quickly to have looked" in page.text
    measures = {measure.title: (measure.own, measure.typical) for measure in page.context["measures"]}
    assert (measures["Agreement"], measures["Left"]) == (("50%", "70%"), ("100%", "55%"))
    override = f"/studies/{study.slug}/people/2/override/"
    page = site.post(override, {"override": "exclude"}, headers={"Referer": address}, follow=True)
    assert "Excluded by you" in page.text
    assert (page.context["previous"], page.context["next"].number) == (None, 3)
    assert "have not been checked yet" in site.get(f"/studies/{study.slug}/people/4/").text
    assert site.get(f"/studies/{study.slug}/people/6/").status_code == 404


def test_a_person_has_their_own_responses_and_replies(researcher, site):
    questions = [{"name": name, "text": f"Your {name}?", "kind": "text"} for name in ("age", "job")]
    study = researcher.launch(trials_per_annotator=4, questionnaire=questions)
    for slider in (5, -2):
        Volunteer(study).finish(slider)
    study.annotators.get(number=2).profiles.create(part="after", values={"age": "31"})
    shown = site.get(f"/studies/{study.slug}/people/2/").context
    assert {bar.label: bar.n_answers for bar in shown["bars"] if bar.n_answers} == {"-2": 4}
    assert shown["replies"] == [("Your age?", "31"), ("Your job?", "")]


def test_imported_people_are_sorted_by_their_votes_and_found_in_each_of_their_conditions(researcher, site):
    rows = ["a,b,c,ann,x,1", "b,c,a,ann,y,1", "c,a,b,bo,y,7"]
    study = researcher.import_table("\n".join(["target,closer,farther,annotator,condition,weight", *rows]))
    queries = ["sort=-answers", "condition=1", "condition=2"]
    assert [list_numbers(site, study, query) for query in queries] == [[2, 1], [1], [1, 2]]
    assert site.get(f"/studies/{study.slug}/people/1/").context["bars"] == []
    assert site.get(study.get_absolute_url()).url == f"/studies/{study.slug}/results/"


def test_an_import_that_names_nobody_says_so(researcher, site):
    study = researcher.import_table("target,closer,farther\na,b,c")
    page = site.get(f"/studies/{study.slug}/people/").text
    assert ("does not say who gave each answer" in page, "Check how" in page, "A0001" in page) == (True, False, False)
