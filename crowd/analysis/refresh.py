"""The runs that a study starts by itself: its features, and each condition's map, forecast and adaptive queries."""

from contextlib import suppress
from dataclasses import replace
from typing import cast

from django.http import Http404
from msgspec import structs

from crowd.analysis.features import load_features
from crowd.analysis.new_items import list_new_items
from crowd.analysis.query_queue import choose_next_queries, store_next_queries
from crowd.analysis.runs import find_current_map, read_current_map
from crowd.analysis.sources import wants_forecast
from crowd.analysis.triplets import load_triplets
from crowd.models import Condition, Run, Study
from crowd.studies.locking import lock_study
from tercet.analyses import FITS
from tercet.analyses.auto import AutoMap
from tercet.analyses.base import Array
from tercet.analyses.fits import Estimate, FitParameters
from tercet.analyses.next_queries import fit_every_item
from tercet.analyses.refresh import add_forecast, align_map
from tercet.analyses.single_maps import SingleMap
from tercet.answers import Answers
from tercet.designs.adaptive import RULE
from tercet.item_features import Features
from tercet.progress import Progress, take_part
from tercet.reports.auto import MAX_ITEMS_FOR_INTERVALS


def refresh_study(run: Run, snapshot: Answers, progress: Progress) -> SingleMap:
    """The map, the next queries and the forecast are all read from one posterior."""
    assert run.condition
    parameters = cast(FitParameters, run.typed_parameters)
    result, estimate = FITS[run.method].fit(snapshot, parameters, run.seed, progress)
    previous = read_current_map(run.condition)
    if previous:
        result = align_map(result, previous)
    if run.study.has_adaptive_queries and run.study.state != Study.State.CLOSED:
        n_new = snapshot.total_answers - (previous.n_answers if previous else 0)
        _renew_queries(run, run.condition, estimate, n_new)
    if wants_forecast(run.study):
        result = add_forecast(result, previous, estimate)
    if isinstance(result, AutoMap) and len(result.points) > MAX_ITEMS_FOR_INTERVALS:
        # Only the tables of intervals read the draws, and annotators wait while a result is stored.
        result = structs.replace(result, draws=Array(result.draws.values[:0]))
    return result


def find_same_fit(run: Run, kept_hash: str) -> Run | None:
    """A refresh that has computed all that this run would."""
    # Only an ordinary run tests how well new items are placed.
    if run.uses_features and list_new_items(run.study).exists():
        return None
    names = ("condition", "method", "parameters", "seed", "uses_features", "feature_checksum", "version")
    refreshes = run.study.runs.filter(is_automatic=True, status=Run.Status.DONE, kept_hash=kept_hash)
    return refreshes.filter(**{name: getattr(run, name) for name in names}).select_related("arrays").first()


def copy_fit(refresh: Run) -> SingleMap:
    """Without what only a live map has."""
    return structs.replace(cast(SingleMap, refresh.result), turn=None, forecast=None)


def prepare_features(run: Run, progress: Progress) -> None:
    """Until there is a map, only features can choose an adaptive study's queries."""
    study = run.study
    features = load_features(study, progress)
    if study.has_adaptive_queries and study.state != Study.State.CLOSED:
        for condition in study.conditions.all():
            if not find_current_map(condition):
                answers = replace(load_triplets(study, condition, single=True), features=features)
                estimate = fit_every_item(answers, {"random_state": run.seed}, take_part(progress, 1, 1))
                _renew_queries(run, condition, estimate, 0)


def _renew_queries(run: Run, condition: Condition, estimate: Estimate, n_new_answers: int) -> None:
    queue = choose_next_queries(condition, estimate, n_new_answers)
    if queue:
        _note_origin(run.study, estimate.given.features)
        store_next_queries(condition, queue, may_write=run.select_attempt().exists)


def _note_origin(study: Study, features: Features | None) -> None:
    """For the methods text, since the features can change while a study collects, and the rule with an upgrade."""
    origin = (features.model or features.source) if features else ""
    if origin in study.query_features and RULE in study.query_rules:
        return
    with suppress(Http404), lock_study(study.pk) as locked:
        locked.query_features = list(dict.fromkeys([*locked.query_features, origin]))
        locked.query_rules = list(dict.fromkeys([*locked.query_rules, RULE]))
        locked.save(update_fields=["query_features", "query_rules"])
