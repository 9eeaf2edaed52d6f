"""What the pages and the methods text conclude from few answers, and what they set side by side."""

import json

import numpy as np
import pytest

from benchmarks.crowds import ask, write_table
from crowd.models import Run
from tercet.methods import METHODS
from tercet.statistics import sizes
from tercet.statistics.cross_validation import cross_validate, judge_answers
from tests.commands import run_command
from tests.people import Volunteer, judge_by_id, route

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]


def simulate(n_items, n_queries, per_query=1, n_axes=2, seed=0, is_plain=False, **style):
    rng = np.random.default_rng(seed)
    return ask([(rng.normal(size=(n_items, n_axes)), style)] * 5, n_queries, per_query, rng, is_plain=is_plain)


def fit_file(folder, text, *arguments):
    (path := folder / "in.csv").write_text(text)
    run_command("fit", path, "--out", folder / "out", *arguments)
    return json.loads((folder / "out" / "report.json").read_text())


def read_methods(researcher, study):
    return researcher.get(route(study, "methods.txt")).getvalue().decode()


@pytest.mark.parametrize(("n_queries", "per_query", "guessing"), [(60, 5, 0), (400, 1, 0.5)])
def test_few_answers_are_never_called_noise_or_enough(n_queries, per_query, guessing):
    for seed in range(7):
        data = simulate(25, n_queries, per_query, seed=seed, guessing=guessing)
        found = cross_validate(METHODS["auto"], data, {"random_state": 0}, 0, lambda _: None)
        assert judge_answers(found.held_out, found.on_shared_queries) in ("too_early", "above_chance")
        assert found.gain.verdict != "flat"


def test_a_thin_study_is_told_to_collect_more_and_gets_no_number_of_dimensions(researcher, site):
    study = researcher.import_table(write_table(simulate(60, 80, 5)))
    summary = researcher.carry_out(study, "trust", seed=0)["summary"]
    assert (summary["held_out"]["verdict"], summary["dimensions"]["is_conclusive"]) == ("too_early", False)
    page = site.get(f"/studies/{study.slug}/results/trust/").text
    assert "Annotators do agree with each other" in page
    assert "Collect answers to more queries" in page
    assert not any(words in page for words in ("only noise", "The answers support", "Not unless"))
    assert "not enough to choose the number of dimensions" in read_methods(researcher, study)


def test_noise_supports_no_number_of_dimensions(tmp_path, capsys):
    report = fit_file(tmp_path, write_table(simulate(15, 400, guessing=1)), "--method", "tste", "--dimensions", "auto")
    assert (report["choices"]["n_components"]["is_conclusive"], report["parameters"]["n_components"]) == (False, 2)
    assert "too few or too noisy to show how many dimensions there are. Using 2 dimensions." in capsys.readouterr().out


def test_a_named_method_gets_as_many_dimensions_as_the_answers_support(tmp_path):
    text = write_table(simulate(20, 2_500, n_axes=7, noise=0.03))
    report = fit_file(tmp_path, text, "--method", "tste", "--dimensions", "auto")
    assert (report["choices"]["n_components"]["best"], report["parameters"]["n_components"]) == (7, 7)
    assert "in a Bayesian triplet embedding, the answers supported 7" in report["methods_text"]


def test_trust_and_the_command_choose_dimensions_alike(researcher, tmp_path):
    study = researcher.import_table(text := write_table(simulate(12, 200, 2)))
    report = fit_file(tmp_path, text, "--method", "tste", "--dimensions", "auto", "--seed", 4)
    on_site = researcher.carry_out(study, "trust", seed=4)["summary"]["dimensions"]
    assert on_site.items() < report["choices"]["n_components"].items()


def test_a_choice_of_maps_discloses_its_sample(researcher, site, monkeypatch):
    monkeypatch.setattr(sizes, "MAX_ROWS", 300)
    monkeypatch.setattr(sizes, "MAX_ROWS_PER_ITEM", 1)
    study = researcher.import_table(write_table(simulate(12, 200, 2)))
    researcher.carry_out(study, "mixture", maps="auto", seed=4)
    assert "a random sample of 300 answers" in site.get(f"/studies/{study.slug}/results/ways/").text


def test_methods_with_and_without_ties_are_tested_on_the_same_queries(researcher, site, monkeypatch):
    study, tested = researcher.import_table(write_table(simulate(12, 500))), []
    monkeypatch.setattr(
        "tercet.statistics.held_out.describe_accuracy",
        lambda test, *_, **__: tested.append(test.rows.tolist()),
    )
    for method in ("tspte", "tste"):
        researcher.carry_out(study, method, seed=1)
    assert tested[0] == tested[1] != []


def test_a_score_counts_queries_and_names_its_answers(researcher, site):
    # With all queries of eight images, each held-out set of three images is three queries.
    study = researcher.import_table(write_table(simulate(8, 168, is_plain=True)))
    median, single = (researcher.carry_out(study, "tste", answers=answers) for answers in ("medians", "single"))
    assert median["summary"]["held_out"]["n_queries"] == 3 * 11
    assert "the majority answers to 33 queries" in site.get(f"/runs/{median['id']}/").text
    assert "the single answers to 33 queries" in site.get(f"/runs/{single['id']}/").text


def test_two_maps_are_paired_only_if_they_come_from_the_same_answers_and_seed(researcher, site, answered):
    def is_paired():
        return "?beside=" in site.get(f"/studies/{answered.slug}/results/confidence/").text

    for method in ("tspte", "tste"):
        researcher.carry_out(answered, method, seed=1)
    assert is_paired()
    Volunteer(answered).answer(lambda trial: 5 if judge_by_id(trial) < 0 else -5)
    researcher.carry_out(answered, "tspte", seed=1)
    assert not is_paired()
    researcher.carry_out(answered, "tste", seed=2)
    assert not is_paired()
    researcher.carry_out(answered, "tste", seed=1)
    assert is_paired()


def test_a_result_of_another_version_says_so_and_offers_a_repeat(researcher, site, answered):
    run = researcher.carry_out(answered, "tspte")
    Run.objects.filter(pk=run["id"]).update(version="0.0.9")
    page = site.get(f"/runs/{run['id']}/").text
    assert ("Tercet 0.0.9 made this" in page, "Repeat</button>" in page) == (True, True)
    assert "We used Tercet 0.0.9." in read_methods(researcher, answered)
