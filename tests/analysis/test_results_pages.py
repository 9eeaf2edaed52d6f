"""Results: the map with its views, and the state and the answer of each further question."""

import re

import numpy as np
import pandas as pd
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from scipy.spatial.distance import pdist, squareform

from crowd.analysis.execution import execute_run
from crowd.analysis.renewal import renew_closed_studies
from crowd.analysis.workers import report_worker
from crowd.models import Run
from tests.files import parse_csv
from tests.people import Volunteer, judge_by_id, route

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("_few_draws"), pytest.mark.mostly_fits]

PAGES = ["results", "distances", "direct-distances", "dimensions", "sparse-dimensions", "labels", "new-items", "trust"]
PAGES += ["confidence", "several-maps", "mvte", "individuals", "groups", "models"]


def open_page(site, study, name, **query):
    page = site.get(reverse(name, args=[study.slug], query=query))
    assert page.status_code == 200, name
    return page


def read_line(site, study, name):
    [line] = [line for line in open_page(site, study, "results").context["lines"] if line.question.route == name]
    return line.outcome.state, str(line.text)


def carry_out_queued(study, *methods):
    for run in study.runs.filter(status="queued", method__in=methods):
        execute_run(run.pk, "worker")


def test_a_question_goes_from_unasked_to_answered_to_out_of_date(researcher, site, answered, refresh):
    assert read_line(site, answered, "confidence") == ("missing", "Not analysed yet.")
    refresh(answered)
    assert "Analyse the answers so far" in open_page(site, answered, "results").text

    site.post(reverse("renew-results", args=[answered.slug]))
    assert "Analyse the answers" not in open_page(site, answered, "results").text
    carry_out_queued(answered, "tspte")
    assert read_line(site, answered, "confidence")[1] == "The answer appears here when it is ready."
    carry_out_queued(answered, "tste")
    graded, plain = (answered.runs.get(method=name).result.held_out for name in ("tspte", "tste"))
    state, text = read_line(site, answered, "confidence")
    assert state == "current"
    assert text.startswith(f"Not clearly. The map predicts {graded.accuracy:.1%} of unseen median answers with")
    assert f"and {plain.accuracy:.1%} without." in text

    Volunteer(answered).answer(judge_by_id)
    assert read_line(site, answered, "confidence") == ("out-of-date", text)
    site.post(reverse("confidence", args=[answered.slug]), {"update": ""})
    assert read_line(site, answered, "confidence") == ("renewing", text)
    site.post(f"/runs/{answered.runs.get(method='trust').pk}/cancel/")
    assert read_line(site, answered, "trust") == ("stopped", "The analysis was cancelled.")


def test_too_few_answers_are_not_offered_for_analysis(researcher, site):
    study = researcher.launch(12)
    Volunteer(study).answer(judge_by_id)
    assert read_line(site, study, "trust") == ("missing", "There are too few answers to tell.")
    assert "Analyse the answers" not in open_page(site, study, "results").text


def test_a_waiting_result_says_that_no_worker_is_running(site, answered):
    def list_warned():
        return [name for name in ("results", "trust", "mvte") if "No worker is" in open_page(site, answered, name).text]

    assert list_warned() == []
    site.post(reverse("trust", args=[answered.slug]))
    report_worker("one", "short")
    assert list_warned() == ["results", "trust"]
    report_worker("other", "long")
    assert list_warned() == []


def test_a_closed_study_awaits_its_answers_without_a_button(researcher, site, answered, refresh, wait):
    refresh(answered)
    researcher.post(route(answered, "close/"))
    page = open_page(site, answered, "results")
    states = {line.question.route: line.outcome.state for line in page.context["lines"]}
    assert states == {"trust": "computing", "confidence": "computing", "several-maps": "computing", "models": "missing"}
    assert "Analyse the answers" not in page.text

    renew_closed_studies()
    wait(minutes=1)
    renew_closed_studies()
    site.post(f"/runs/{answered.runs.get(method='mixture').pk}/cancel/")
    assert read_line(site, answered, "trust")[0] == "computing"
    assert read_line(site, answered, "several-maps") == ("stopped", "The analysis was cancelled.")


def test_the_answers_and_an_open_pages_state_read_no_arrays(researcher, site, answered, refresh):
    refresh(answered)
    for name, values in {"line": range(12), "shuffled": np.random.default_rng(0).permutation(12)}.items():
        table = "name,x\n" + "".join(f"{item},{value}\n" for item, value in enumerate(values))
        researcher.send_table(answered, "models/", table, f"{name}.csv")
    researcher.carry_out(
        answered, "models", models=[{"name": n, "similarity": "euclidean"} for n in ("shuffled", "line")]
    )
    researcher.carry_out(answered, "trust")
    researcher.carry_out(answered, "mixture", maps=2)
    with CaptureQueriesContext(connection) as queries:
        page = open_page(site, answered, "results")
        for name in ("trust", "several-maps", "models", "dimensions", "distances", "labels"):
            open_page(site, answered, name, live=1)
    assert not any("crowd_runarrays" in query["sql"] for query in queries)
    lines = {line.question.route: str(line.text) for line in page.context["lines"]}
    assert lines["models"] == "line predicts the most answers, 100%. It clearly leads shuffled. Guessing gets 50%."
    assert lines["several-maps"] == "Not tested. The last fit was told to make 2 maps."
    researcher.send_table(answered, "models/", table, "line.csv")
    assert read_line(site, answered, "models")[1] == "A model's table has been replaced. Compare the models again."
    assert "Test how many ways" in open_page(site, answered, "several-maps").text
    site.post(reverse("several-maps", args=[answered.slug]))
    assert answered.runs.get(status="queued").parameters["maps"] == "auto"


def test_the_links_of_a_refreshing_map_outlast_its_run(researcher, site, answered, refresh, client):
    old = refresh(answered)
    pages = "".join(open_page(site, answered, name).text for name in ("results", "distances", "dimensions", "labels"))
    links = set(re.findall(r'href="([^"]+\.(?:csv|svg))"', pages)) - {"/static/logo.svg"}
    assert {"figure.svg", "heatmap.svg", "strips.svg", "map.csv"} <= {link.rpartition("/")[2] for link in links}
    Volunteer(answered).finish(judge_by_id)
    new = refresh(answered)
    assert not Run.objects.filter(pk=old.pk).exists()
    assert {site.get(link).status_code for link in links} == {200}

    files = f"/studies/{answered.slug}/results/map"
    assert site.get(f"{files}/1/map.csv").getvalue() == researcher.get(f"/api/v1/runs/{new.pk}/map.csv").getvalue()
    assert [site.get(f"{files}/{name}").status_code for name in ("2/map.csv", "1/nothing", "1/cancel/")] == [
        404,
        404,
        405,
    ]
    site.logout()
    assert site.get(f"{files}/1/map.csv").status_code == 302


def test_an_older_kind_of_map_has_every_view(researcher, site, answered):
    run = Run.objects.get(pk=researcher.carry_out(answered, "tste")["id"])
    Run.objects.filter(pk=run.pk).update(is_automatic=True)
    assert f"predicts {run.result.held_out.accuracy:.0%} of median answers" in open_page(site, answered, "results").text
    assert "What changes along each axis?" in open_page(site, answered, "labels").text
    shown = open_page(site, answered, "distances").context["distances"].result.distances.values
    assert shown == pytest.approx(squareform(pdist(run.result.points) / pdist(run.result.points).mean()))

    table = pd.DataFrame(parse_csv(researcher.get(f"/api/v1/runs/{run.pk}/map.csv").getvalue()))
    in_order = table.item[table.x1.astype(float).argsort()].tolist()
    first, second = open_page(site, answered, "dimensions").context["axes"]
    assert [item.name for item in first.lowest + first.highest] == in_order[:5] + in_order[-5:]
    assert first.axis.share + second.axis.share == pytest.approx(1)


@pytest.mark.parametrize("has_results", [False, True])
def test_no_page_names_a_run_and_a_viewer_gets_no_form(researcher, site, answered, refresh, has_results):
    if has_results:
        refresh(answered)
        for method in ("tspte", "tste", "distances", "mvte", "personal"):
            researcher.carry_out(answered, method)
        Volunteer(answered).answer(judge_by_id)
    for name in PAGES:
        assert not re.search(r"\b[Rr]un \d|\bseed\b|pip install", open_page(site, answered, name).text), name
    site.force_login(researcher.share(answered, "viewer").user)
    for name in [*PAGES, "runs"]:
        main = open_page(site, answered, name).text.partition("<main")[2]
        assert not re.search('method="post"|type="file"', main), name
    assert site.post(reverse("trust", args=[answered.slug])).status_code == 403


def test_the_page_of_a_replaced_run_says_so(site, answered):
    assert "A newer run has replaced this one" in site.get(reverse("run-state", args=[answered.slug, 999])).text
