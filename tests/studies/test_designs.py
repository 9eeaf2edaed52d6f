"""The registry of designs: what holds for each, and that a new one needs nothing else."""

import numpy as np
import pytest

from tercet.designs import DESIGNS, Design, Pool
from tercet.tasks import SLIDER
from tests.people import Volunteer, route


class FirstItem(Design):
    name = "first_item"
    title = "The first item is every target"
    summary = "Every query has the first item as its target."
    source = "with one target"
    sampler = "first"
    noun = "this design"
    button = "Use one target"
    answers_per_query = 2
    answers_rule = "Each query gets two answers."

    def count_queries(self, pool, n_wanted):
        return pool.n_items - 2

    def draw_queries(self, pool, n_queries, seed):
        return np.array([[0, option, option + 1] for option in range(1, n_queries + 1)])


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_a_design_draws_as_many_different_queries_as_it_counts_and_none_that_is_reserved(design):
    reserved, listed = np.array([[0, 1, 2]]), np.array([[1, 0, 2], [2, 3, 4]])
    pool = Pool(SLIDER, 8, reserved, n_kept_free=0, count_list=lambda: len(listed), read_list=lambda: listed)
    n_queries = design.count_queries(pool, 40)
    drawn = [tuple(row) for row in design.draw_queries(pool, n_queries, seed=0).tolist()]
    assert 0 < n_queries == len(drawn) == len(set(drawn) - {(0, 1, 2)})


def test_a_registered_design_is_offered_launched_and_described(researcher, site, monkeypatch):
    monkeypatch.setitem(DESIGNS, FirstItem.name, FirstItem())
    study = researcher.draft(6, answers_per_query=7)
    page = f"/studies/{study.slug}/"
    assert "Use one target" in site.get(f"{page}launch/").text
    site.post(f"{page}design/", {"design": "first_item"})
    assert FirstItem.summary in site.get(f"{page}launch/").text
    assert FirstItem.answers_rule in researcher.patch(route(study), {"answers_per_query": 3}).json()["detail"]
    assert researcher.patch(route(study), {"design": "adaptive"}).json()["answers_per_query"] == 1
    assert researcher.patch(route(study), {"design": "balanced"}).json()["answers_per_query"] == 7
    researcher.patch(route(study), {"design": "first_item"})
    researcher.put(route(study, "calibration/"), [])
    launched = researcher.post(route(study, "launch/")).json()
    assert (launched["n_queries"], launched["answers_per_query"]) == (4, 2)
    Volunteer(study).finish()
    answers = researcher.download(study, "answers.csv")
    assert [(row["target"], row["sampler"]) for row in answers] == [("0.png", "first")] * 4
    assert b"4 distinct queries, with one target." in researcher.get(route(study, "methods.txt")).getvalue()
