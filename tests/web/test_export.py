"""Export describes and draws the results that are ticked. The answers are simulated."""

import html
import io
import itertools
import re
from zipfile import ZipFile

import pytest
from PIL import Image

from crowd.analysis.execution import execute_run
from crowd.analysis.runs import refresh_map
from crowd.models import Renewal, Run
from tests.analysis.conftest import _few_draws  # noqa: F401
from tests.people import route

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("_few_draws")]


def write_answers(conditions=("",)):
    rows = [
        f"i{c},i{b},i{a},p{person},{name}\n"
        for name in conditions
        for person in range(4)
        for c, b, a in itertools.combinations(range(9), 3)
    ]
    return "target,closer,farther,annotator,condition\n" + "".join(rows)


def refresh(study):
    refresh_map(study_id=study.pk, at_once=True)
    for run in study.runs.filter(is_automatic=True, status="queued"):
        execute_run(run.pk, "worker")


@pytest.fixture
def study(researcher):
    refresh(imported := researcher.import_table(write_answers()))
    return imported


def download(researcher, study, name="methods.txt"):
    return researcher.get(route(study, name)).getvalue().decode()


def open_page(site, study):
    return site.get(f"/studies/{study.slug}/export/")


def test_the_text_the_report_and_the_figures_follow_the_ticks_and_the_archive_keeps_all(researcher, site, study):
    for method in ("soe", "ckl"):
        researcher.carry_out(study, method, answers="single")
    text = download(researcher, study)
    assert "Bayesian triplet embedding" in text
    assert [text.count(words) for words in ("We fitted", " predicted 1", "noise ceiling")] == [1, 1, 1]

    researcher.report(study, "soe")
    text = download(researcher, study)
    assert [text.count(words) for words in ("We fitted", "noise ceiling")] == [2, 1]
    assert [title in download(researcher, study, "report.html") for title in ("SOE", "CKL")] == [True, False]
    figures = [figure.title for figure in open_page(site, study).context["figures"]]
    assert figures == ["Recommended map", "Distances in the map", "SOE"]
    archive = ZipFile(io.BytesIO(researcher.get(route(study, "archive.zip")).getvalue()))
    assert {f"results/{method}/map.csv" for method in ("auto", "soe", "ckl")} <= set(archive.namelist())
    assert archive.read("methods.txt").decode() == text

    reply = researcher.post(route(study, "reported/"), {"reported": {"auto": False, "soe": False}})
    assert not any(result["reported"] for result in reply.json()["results"])
    assert "We fitted" not in download(researcher, study)
    assert researcher.get(route(study, "report.html")).status_code == 409


def test_a_ticked_result_that_is_out_of_date_or_missing_is_not_described(researcher, site):
    study = researcher.import_table(write_answers())
    assert "[There is no recommended map to describe yet.]" in download(researcher, study)
    researcher.carry_out(study, "soe")
    researcher.report(study, "soe")
    researcher.patch(route(study, "annotators/1/"), {"override": "exclude"})
    text = download(researcher, study)
    assert "[Out of date, so not described here: SOE.]" in text
    assert "We fitted" not in text
    assert "Results are being computed" in open_page(site, study).text


def test_an_open_study_is_updated_by_the_button(researcher, site, study):
    researcher.carry_out(study, "soe")
    researcher.report(study, "soe")
    type(study).objects.update(state="paused")
    researcher.patch(route(study, "annotators/1/"), {"override": "exclude"})
    assert "Update the results" in open_page(site, study).text
    for _ in range(2):
        site.post(f"/studies/{study.slug}/results/renew/")
    assert study.runs.filter(method="soe", status="queued").count() == 1
    assert "Update the results" not in open_page(site, study).text


def test_the_check_is_reported_once_it_has_led_to_an_exclusion(researcher):
    rows = "".join(f"i{c},i{a},i{b},contrary,\n" for c, b, a in itertools.combinations(range(9), 3))
    study = researcher.import_table(write_answers() + rows)
    researcher.carry_out(study, "annotators")
    assert "We checked" not in download(researcher, study)
    researcher.post(route(study, "annotators/exclude-flagged/"))
    researcher.carry_out(study, "annotators")
    text = download(researcher, study)
    assert "We checked 5 annotators" in text
    assert "Of those whom we excluded, 1 was flagged." in text


def test_only_a_comparison_that_was_asked_for_is_ticked_by_itself(researcher):
    study = researcher.import_table(write_answers(["day", "night"]))
    run = researcher.carry_out(study, "groups")

    def list_ticked():
        return [one["kind"] for one in researcher.get(route(study, "reported/")).json()["results"] if one["reported"]]

    assert list_ticked() == ["auto", "groups:condition"]
    Run.objects.filter(pk=run["id"]).update(is_self_started=True)
    assert list_ticked() == ["auto"]


def test_figures_and_tables_keep_their_address_through_a_refresh(researcher, site):
    refresh(study := researcher.import_table(write_answers(["day", "night"])))
    key = open_page(site, study).context["figures"][2].key
    researcher.patch(route(study, "annotators/1/"), {"override": "exclude"})
    refresh(study)
    address, chosen = f"/studies/{study.slug}/export/", {"figure": key, "width": "single", "format": "png"}
    reply = site.get(f"{address}figure/", chosen)
    assert "recommended-map-night.png" in reply["Content-Disposition"]
    assert Image.open(io.BytesIO(reply.getvalue())).width == 1050
    assert site.get(f"{address}figure/", chosen | {"figure": "soe/1/figure"}).status_code == 302
    table = site.get(f"{address}neighbours.csv", {"condition": 2}).getvalue().decode()
    assert table == download(researcher, study, "neighbours.csv?condition=night")


def test_a_viewer_sees_what_is_reported_and_cannot_change_it(researcher, client, study):
    viewer = researcher.share(study, "viewer")
    assert viewer.post(route(study, "reported/"), {"reported": {"auto": False}}).status_code == 403
    client.force_login(viewer.user)
    page = open_page(client, study).text
    assert "Recommended map" in page
    assert not re.search('type="checkbox"|results/renew', page)


def test_an_unknown_result_cannot_be_ticked(researcher, study):
    reply = researcher.post(route(study, "reported/"), {"reported": {"tspte": True}})
    assert (reply.status_code, reply.json()["detail"]) == (400, "This study has no result “tspte”. It has: auto.")


def test_the_page_needs_few_queries(researcher, site, study, django_assert_max_num_queries):
    for method in ("auto", "soe", "ckl", "gnmds"):
        researcher.carry_out(study, method)
    with django_assert_max_num_queries(40):
        open_page(site, study)


def test_a_second_condition_gives_its_own_figures_and_does_not_repeat_the_model(researcher):
    refresh(study := researcher.import_table(write_answers(["day", "night"])))
    _, day, night = download(researcher, study).split("\n\n")[0].split("\n")
    assert night.startswith("In the condition “night”: We fitted a Bayesian triplet embedding to 336 single answers")
    assert ["Langevin" in day, "Langevin" in night] == [True, False]
    assert "A second fit predicted" in night


def test_a_figure_names_its_condition_and_the_label_of_its_legend(researcher, study):
    def draw(run, name):
        return researcher.get(f"/api/v1/runs/{run.pk}/{name}").getvalue().decode()

    assert "Condition:" not in draw(study.runs.get(is_automatic=True), "figure.svg")
    refresh(study := researcher.import_table(write_answers(["day", "night"])))
    researcher.send_table(study, "labels/", "name,parity\n" + "".join(f"i{n},{'ab'[n % 2]}\n" for n in range(9)))
    night = study.runs.get(is_automatic=True, condition__name="night")
    assert ">parity</text>" in draw(night, "figure.svg?colour=parity")
    for name in ("figure.svg", "heatmap.svg", "findings/strips.svg"):
        assert ">Condition: night</text>" in draw(night, name), name


def test_the_page_says_why_there_is_no_map(researcher, site):
    study = researcher.import_table("target,closer,farther\na,b,c\nb,a,d\n")
    assert researcher.carry_out(study, "auto")["status"] == "failed"
    Renewal.objects.create(study=study, revision=study.revision, uses_features=False, feature_checksum="")
    assert "There are too few answers for a map." in open_page(site, study).text


def test_the_page_shows_the_whole_text_with_its_references(researcher, site):
    refresh(study := researcher.import_table(write_answers()))
    page = html.unescape(open_page(site, study).text)
    lines = [line for line in download(researcher, study).splitlines() if line]
    assert any(line.startswith("Leimkuhler") for line in lines)
    assert [line for line in lines if line not in page] == []
