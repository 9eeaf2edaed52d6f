"""The site keeps each result whole, whatever its kind."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crowd.models import Run
from tests.people import Volunteer, judge_by_id

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.mark.parametrize(("method", "own"), [("reliability", "reliability"), ("personal", "weights")])
def test_a_withdrawal_reaches_what_a_fit_says_of_each_person(researcher, method, own):
    study = researcher.launch(8, trials_per_annotator=60)
    people = [Volunteer(study).finish(judge_by_id) for _ in range(3)]
    run_id = researcher.carry_out(study, method)["id"]
    before = Run.objects.get(pk=run_id).result
    of_each, points = getattr(before, own).values, before.points
    people[1].withdraw()
    after = Run.objects.get(pk=run_id).result
    assert after.annotators.values.tolist() == [study.annotators.get(number=number).pk for number in (1, 3)]
    assert getattr(after, own).values.tolist() == of_each[[0, 2]].tolist()
    assert after.points.tolist() == points.tolist()


@pytest.mark.parametrize("page", ["results/advanced/history", "results/distances/direct", "export"])
def test_a_page_of_sentences_reads_no_arrays(researcher, site, answered, page):
    for method in ("auto", "distances"):
        researcher.carry_out(answered, method)
    with CaptureQueriesContext(connection) as queries:
        assert "%" in site.get(f"/studies/{answered.slug}/{page}/").text
    assert any("crowd_run" in query["sql"] for query in queries)
    assert not any("crowd_runarrays" in query["sql"] for query in queries)
