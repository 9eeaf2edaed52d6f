"""Whether a map can be believed: does it predict, would more answers help, and how firmly is each item placed."""

from crowd.analysis.fitting import select_usable, summarise_data
from crowd.analysis.outcomes import Outcome
from crowd.analysis.parameters import name_map_method
from crowd.analysis.triplets import load_triplets
from crowd.errors import Refusal
from crowd.models import Run
from crowd.models.answers import Kind
from tercet.answers import Answers
from tercet.methods import METHODS
from tercet.progress import Report, take_part
from tercet.statistics.cross_validation import cross_validate
from tercet.statistics.forecast import forecast_gain
from tercet.statistics.regions import estimate_regions
from tercet.statistics.shared_queries import score_shared_queries
from tercet.statistics.sizes import choose_dimensions

MIN_QUERIES = 50


def assess_trust(run: Run, snapshot: Answers, report: Report) -> Outcome:
    method = METHODS[name_map_method(run.study)]
    data = select_usable(run, method, snapshot)
    if (n_queries := data.select(data.is_fair_test).count_queries()) < MIN_QUERIES:
        raise Refusal(
            f"There are too few answers to test a map: {n_queries} different queries, of {MIN_QUERIES} needed. "
            "Collect more, and run this again."
        )
    parameters = {"n_components": run.parameters["dimensions"], "random_state": run.seed}
    prediction = cross_validate(method, data, parameters, run.seed, take_part(report, 0, 0.2))
    dimensions = choose_dimensions(snapshot, run.seed, take_part(report, 0.2, 0.5))
    points = method.fit_quietly(data, parameters, lambda _: report(0.5)).embedding_
    regions = estimate_regions(method, data, points, parameters, run.seed, take_part(report, 0.5, 1))
    summary = summarise_data(snapshot, data) | prediction
    summary |= {
        "map_method": method.title,
        "outlook": forecast_gain(method, data, parameters, run.seed, lambda _: report(1)),
        "dimensions": dimensions,
        "wobble": regions.relative_error,
        "regions_sample_annotators": regions.samples_annotators,
    }
    if run.study.has_shared_queries:
        shared = load_triplets(run.study, run.condition, single=True, kind=Kind.SHARED)
        summary["shared_queries"] = score_shared_queries(method, snapshot, shared, parameters, lambda _: report(1))
    return Outcome(summary, {"items": data.items, "maps": points[None], "regions": regions.covariances})
