import random

import numpy as np
import pytest

from benchmarks.crowds import ask, draw_people, write_table
from crowd.analysis.runs import repeat_run
from crowd.models import Run
from tests.people import Volunteer

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.mostly_fits]


def test_answers_from_a_line_give_a_firm_map_of_one_dimension(researcher, answered):
    summary = researcher.carry_out(answered, "trust", dimensions=1, seed=0)["summary"]
    assert summary["held_out"]["accuracy"] > 0.95
    assert (summary["dimensions"]["best"], summary["people"]) == (1, None)
    assert summary["curve"][0]["accuracy"] < summary["curve"][-1]["accuracy"]
    assert summary["regions"]["relative_error"] < 0.15


def test_random_answers_are_at_chance_and_place_nothing_firmly(researcher, site):
    study, chance = researcher.launch(15, n_queries=300, trials_per_annotator=300), random.Random(0)
    for _ in range(3):
        Volunteer(study).finish(lambda trial: chance.randint(-5, 5))
    summary = researcher.carry_out(study, "trust", seed=0)["summary"]
    assert [summary["held_out"]["accuracy"], summary["people"]["agreement"]] == pytest.approx([0.5, 0.5], abs=0.06)
    assert summary["regions"]["relative_error"] > 0.6
    assert "These answers are no better than chance" in site.get(f"/studies/{study.slug}/results/trust/").text


def test_agreement_counts_each_query_once_and_never_a_person_with_themselves(researcher):
    rng = np.random.default_rng(0)
    rows = [f"{a},{b},{c},once" for a, b, c in (rng.choice(range(10, 30), 3, replace=False) for _ in range(90))]
    rows += [f"1,2,3,person{number}" for number in range(50)]
    rows += ["4,5,6,ann", "4,6,5,bob", "4,6,5,bob", "7,8,9,ann", "7,8,9,ann"]
    study = researcher.import_table("\n".join(["target,closer,farther,annotator", *rows]))
    assert researcher.carry_out(study, "trust")["summary"]["people"] == {"agreement": 0.5, "n_queries": 2}


def test_the_page_shows_the_ceiling_and_a_run_with_learnt_dimensions_can_be_repeated(researcher, site):
    rng = np.random.default_rng(0)
    answers = ask(draw_people(rng.normal(size=(10, 2)), 8, 0.1, rng), 150, 3, rng, is_plain=True)
    study = researcher.import_table(write_table(answers))
    researcher.carry_out(study, "trust", dimensions=1)
    run = researcher.carry_out(study, "trust")
    ceiling, page = run["summary"]["ceiling"], site.get(f"/studies/{study.slug}/results/trust/").text
    assert f"the noise ceiling is {ceiling['low']:.1%} to {ceiling['high']:.1%}" in page
    assert (run["parameters"], repeat_run(run=Run.objects.get(pk=run["id"])).parameters) == ({}, {})
    assert site.get(f"/studies/{study.slug}/results/labels/?run={run['id']}").status_code == 200
