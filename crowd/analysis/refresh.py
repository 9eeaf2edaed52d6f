"""The runs that a study starts by itself: its features, and each condition's map, forecast and adaptive queries."""

from contextlib import suppress
from dataclasses import replace

from django.http import Http404
from msgspec import structs

from crowd.analysis.features import load_features
from crowd.analysis.query_queue import choose_next_queries, store_next_queries
from crowd.analysis.runs import find_current_map, read_current_map
from crowd.analysis.sources import wants_forecast
from crowd.analysis.triplets import load_triplets
from crowd.models import Condition, Run, Study
from crowd.studies.locking import lock_study
from tercet.analyses import ANALYSES
from tercet.analyses.auto import AutoMap
from tercet.analyses.base import Array
from tercet.analyses.refresh import add_forecast, align_map
from tercet.analyses.single_maps import SingleMap
from tercet.answers import Answers
from tercet.progress import Progress, take_part
from tercet.reports.auto import MAX_ITEMS_FOR_INTERVALS


def refresh_study(run: Run, snapshot: Answers, progress: Progress) -> SingleMap:
    assert run.condition
    result = ANALYSES[run.method].run(snapshot, run.typed_parameters, run.seed, take_part(progress, 0, 0.5))
    previous = read_current_map(run.condition)
    if previous:
        result = align_map(result, previous)
    # Before the forecast, since annotators are waiting for these.
    if run.study.has_adaptive_queries and run.study.state != Study.State.CLOSED:
        n_new = snapshot.total_answers - (previous.n_answers if previous else 0)
        _renew_queries(run, run.condition, snapshot, n_new)
    if wants_forecast(run.study):
        result = add_forecast(result, previous, snapshot, take_part(progress, 0.5, 1))
    if isinstance(result, AutoMap) and len(result.points) > MAX_ITEMS_FOR_INTERVALS:
        # Only the tables of intervals read the draws, and annotators wait while a result is stored.
        result = structs.replace(result, draws=Array(result.draws.values[:0]))
    return result


def prepare_features(run: Run, progress: Progress) -> None:
    """Until there is a map, only features can choose an adaptive study's queries."""
    study = run.study
    features = load_features(study, progress)
    if study.has_adaptive_queries and study.state != Study.State.CLOSED:
        for condition in study.conditions.all():
            if not find_current_map(condition):
                _renew_queries(run, condition, replace(load_triplets(study, condition), features=features), 0)


def _renew_queries(run: Run, condition: Condition, answers: Answers, n_new_answers: int) -> None:
    queue = choose_next_queries(condition, answers, n_new_answers)
    store_next_queries(condition, queue, may_write=run.select_attempt().exists)
    # For the methods text, since the study's features can change while it collects.
    origin = (answers.features.model or answers.features.source) if answers.features else ""
    if queue and origin not in run.study.query_features:
        with suppress(Http404), lock_study(run.study_id) as study:
            study.query_features = list(dict.fromkeys([*study.query_features, origin]))
            study.save(update_fields=["query_features"])
