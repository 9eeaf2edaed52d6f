"""What the migration of fits makes of each stored form. test_results.py opens whole recordings."""

import json
import zipfile
from importlib import import_module
from types import SimpleNamespace

import pytest

from tercet.analyses import ANALYSES
from tercet.analyses.storage import decode_result
from tercet.reports import Context, make_report
from tests.upgrades.record_results import FIRST, SECOND, locate_recording

migration = import_module("crowd.migrations.0011_typed_fits")


def find_run(release, slug, method, **parameters):
    with zipfile.ZipFile(locate_recording(release)) as archive:
        runs = json.loads(archive.read("facts.json"))["runs"][slug]
    return next(run for run in runs if run["method"] == method and parameters.items() <= run["parameters"].items())


def report_on(run):
    stored = SimpleNamespace(**run, study=SimpleNamespace(task="slider", has_adaptive_queries=False))
    result = decode_result(ANALYSES[run["method"]].result_type, migration.convert(stored), bytes)
    return make_report(result, Context(name_items=list, name_annotators=list))


@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_a_number_of_maps_that_met_no_rival_is_not_said_to_be_supported(release):
    report = report_on(find_run(release, "slider", "mixture", maps="auto"))
    assert "Run the analysis again before you report this number." in report.list_cautions()[-1]
    assert report.choice.finding.startswith(f"Held-out likelihood favoured {report.result.n_maps} as the number")
    assert "one way of comparing" not in report.meaning
    assert "Of the queries asked" in report.difficulty


def test_a_stored_finding_is_worded_again_from_its_facts():
    finding = (
        "The answers support 2 maps. More dimensions, noisier annotators or one odd annotator do not explain them as "
        "well. These maps predict better in 3 dimensions each. A further map helped only with one annotator's answers, "
        "so it was not counted."
    )
    run = find_run(SECOND, "slider", "mixture", maps="auto")
    run["summary"]["evidence"] |= {"finding": finding, "better_dimensions": 3, "n_odd_annotators": 1}
    report = report_on(run)
    assert (report.choice.finding, report.list_cautions()) == (finding, [])


@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_a_stored_trust_is_described_by_the_methods_that_made_it(release):
    report = report_on(find_run(release, "slider", "trust"))
    text = " ".join([*report.summarise(), *report.describe_methods(), report.dimension_choice.hint])
    assert "a 2-dimensional map, fitted with t-SPTE" in text
    assert "Held-out likelihood favoured" in text
    assert "two of them agreed" in text
    assert not any(word in text for word in ("recommended", "Bayesian", "reliability", "ceiling"))


def test_a_weak_result_of_the_first_release_gets_no_verdict_that_it_did_not_earn():
    run = find_run(FIRST, "slider", "trust")
    assert report_on(run).warning is None
    run["summary"]["held_out"] = {"accuracy": 0.52, "n_queries": 60, "interval": [0.4, 0.64]}
    run["summary"]["dimensions"]["log_likelihood"] = [-0.8] * len(run["summary"]["dimensions"]["candidates"])
    report = report_on(run)
    assert report.warning.answer == "It is too early to tell."
    assert "too early to tell" in report.dimensions.answer
    assert report.result.regions.relative_error == run["summary"]["wobble"]
    assert report.result.forecast.gain_of_1000 == run["summary"]["outlook"]["gain_of_1000"]


def test_a_scale_with_features_keeps_its_test_of_new_items_and_loses_its_regions():
    run = find_run(SECOND, "features", "tste")
    of_three = {"accuracy": 0.6, "interval": [0.5, 0.7], "n_queries": 60}
    new_items = {"accuracy": 0.7, "interval": [0.6, 0.8], "n_queries": 300, "chance": 0.5, "all_three_new": of_three}
    run["summary"]["features"] |= {"n_predicted": 2, "new_items": new_items}
    run["summary"]["regions"] = {"relative_error": 0.1, "samples_annotators": False}
    report = report_on(run)
    assert "and 60.0% (95% interval: 50.0% to 70.0%) on queries of three" in report.features.placement
    assert (report.firmness, report.covariances) == ("", None)
