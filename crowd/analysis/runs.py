"""Asking for runs, cancelling them, and finding the map to show."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any, TypeVar, cast

import msgspec
from django.db.models import BooleanField, ExpressionWrapper, Max, Model, Q, QuerySet, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce
from django.utils import timezone

from crowd.analysis.parameters import DEFAULTS, complete_parameters, find_obstacle, list_standard
from crowd.analysis.sources import may_pool
from crowd.errors import Refusal, WrongState
from crowd.models import Condition, Run, Study
from crowd.models.runs import ACTIVE
from crowd.studies.conditions import require_condition
from crowd.studies.locking import lock_study
from tercet.analyses import ANALYSES
from tercet.analyses.single_maps import SingleMap
from tercet.catalogue import DEFAULT_METHOD

M = TypeVar("M", bound=Model)

# For each condition. Self-started ones do not count.
MAX_ACTIVE_RUNS = 20
REFRESH_FIELDS: dict[str, Any] = {"method": DEFAULT_METHOD, "parameters": DEFAULTS[DEFAULT_METHOD], "seed": 0}
REFRESH_PAUSE = timedelta(seconds=5)
# A slow fit waits this many times its own duration, so that refreshes cannot occupy a worker.
REFRESH_PAUSE_FACTOR = 3
# Its refreshes choose the queries that are being paid for.
ADAPTIVE_REFRESH_PAUSE = timedelta(seconds=2)
# The first fit of an installation also compiles the sampler, which says nothing of the next.
MAX_PAUSE_PER_ANSWER = timedelta(milliseconds=1)


def reads_all_conditions(method: str, parameters: dict[str, Any]) -> bool:
    analysis = ANALYSES[method]
    return analysis.reads_all_conditions(msgspec.structs.replace(analysis.defaults, **_pick(parameters, method)))


def choose_condition(study: Study, name: str, pool: bool, method: str, **parameters: Any) -> Condition | None:
    """For a run that names its condition, or leaves it out. An import's conditions may be pooled on request."""
    if pool and (name or not may_pool(study)):
        raise Refusal("Only an imported study's conditions can be pooled, by a run that names no condition.")
    if pool or (not name and reads_all_conditions(method, parameters)):
        return None
    return require_condition(study, name)


def create_run(
    *,
    study: Study,
    method: str,
    condition: Condition | None = None,
    seed: int | None = None,
    uses_features: bool | None = None,
    **parameters: Any,
) -> Run:
    """Without a condition, it reads all of them. The annotator check always does.

    By default, it keeps the seed of earlier runs, and uses features if the study does and the method can.
    """
    with lock_study(study.pk) as study:
        if study.is_draft:
            raise WrongState("Launch the study and collect some answers first.")
        conditions = list(study.conditions.all())
        n_active = study.runs.filter(status__in=ACTIVE, is_self_started=False).count()
        if n_active >= MAX_ACTIVE_RUNS * len(conditions):
            raise WrongState(f"{n_active} runs are already waiting. Cancel one or let it finish.")
        takes_features = method in ANALYSES and ANALYSES[method].takes_features
        if uses_features and not takes_features:
            raise Refusal(f"{Run.TITLES[method]} takes no features.")
        condition = conditions[0] if len(conditions) == 1 else condition
        as_study = takes_features and study.uses_features
        if uses_features is None:
            uses_features = as_study
        run = study.runs.create(
            uses_features=uses_features,
            overrides_features=uses_features != as_study,
            feature_checksum=study.feature_checksum if uses_features else "",
            method=method,
            condition=None if reads_all_conditions(method, parameters) else condition,
            parameters=complete_parameters(study, method, parameters),
            seed=choose_seed(study, condition) if seed is None else seed,
            revision=study.revision,
        )
        # Their results would never be shown.
        run.list_alike().filter(is_self_started=True, status__in=ACTIVE).delete()
        return run


def create_runs(
    *,
    study: Study,
    methods: Sequence[str] = (),
    condition: Condition | None = None,
    **parameters: Any,
) -> list[Run]:
    """Queue all of these that the study allows, or none. By default that is the standard set, in each condition."""
    possible = [method for method in methods if not find_obstacle(study, method)] or methods or list_standard(study)
    with lock_study(study.pk):
        conditions = [condition] if condition else list(study.conditions.all())
        return [
            create_run(study=study, method=method, condition=one, **_pick(parameters, method))
            for method in possible
            for one in conditions[: 1 if reads_all_conditions(method, parameters) else None]
        ]


def choose_seed(study: Study, condition: Condition | None) -> int:
    """That of the map on show, so that a result changes only when the answers or the settings do.

    One seed also holds the same queries out of every method, so that their scores compare. The first run takes
    the overview's, and so gives the same map.
    """
    asked = list_runs(study).filter(is_automatic=False)
    earlier = asked.filter(condition=condition, method=DEFAULT_METHOD).first() or asked.first()
    return earlier.seed if earlier else REFRESH_FIELDS["seed"]


def _pick(parameters: dict[str, Any], method: str) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if name in DEFAULTS[method]}


def repeat_run(*, run: Run) -> Run:
    """The same settings and seed, on the answers as they are now. The overview's fit, if cut short, starts again."""
    if run.is_automatic and run.status != Run.Status.DONE:
        cut_short = Run.objects.filter(pk=run.pk, status__in=[Run.Status.CANCELLED, Run.Status.FAILED])
        with lock_study(run.study_id) as study:
            # An earlier version may have queued it with another method.
            cut_short.exclude(method=Run.FEATURES).update(**REFRESH_FIELDS)
            cut_short.update(status=Run.Status.QUEUED, error="", progress=0, sent_at=None, finished_at=None)
            # A refresh may have taken its place meanwhile.
            return study.runs.filter(is_automatic=True, condition=run.condition_id).latest("id")
    if run.method == Run.FEATURES:
        raise WrongState("The items already have their features.")
    same = {name: getattr(run, name) for name in ("study", "method", "condition", "seed", "uses_features")}
    if run.feature_checksum and not run.study.feature_checksum:
        # Its table was removed, and nobody asked for the built-in features instead.
        same["uses_features"] = None
    return create_run(**same, **run.parameters)


def cancel_run(*, run: Run) -> Run:
    if not Run.objects.filter(pk=run.pk, status__in=ACTIVE).update(
        status=Run.Status.CANCELLED, finished_at=timezone.now()
    ):
        raise WrongState("This run has already ended.")
    run.refresh_from_db()
    return run


def list_runs(study: Study) -> QuerySet[Run]:
    return study.runs.order_by("-id")


def find_latest_runs(study: Study, methods: Sequence[str] = tuple(DEFAULTS), **filters: Any) -> list[Run]:
    """Return the newest ordinary run of each condition, method and grouping, in their order."""
    asked = study.runs.filter(is_automatic=False, method__in=methods, **filters)
    newest = asked.values("condition", "method", by=KT("parameters__by")).annotate(newest=Max("id")).values("newest")
    runs = study.runs.filter(pk__in=newest).order_by("-id").select_related("condition")
    return sorted(runs, key=lambda run: (run.condition.number if run.condition else 0, methods.index(run.method)))


def list_reported_runs(study: Study) -> list[Run]:
    """The newest result of each kind. The live map stands in for a recommended one that is missing or behind it."""
    runs = find_latest_runs(study, status=Run.Status.DONE)
    settled = [run.condition_id for run in runs if run.method == DEFAULT_METHOD and not run.is_out_of_date]
    for live in list_current_maps(study, without=settled):
        own = next((run for run in runs if (run.method, run.condition_id) == (live.method, live.condition_id)), None)
        if own is None:
            runs.insert(0, live)
        elif own.kind == live.kind and not live.is_out_of_date:
            runs[runs.index(own)] = live
    return sorted(runs, key=lambda run: run.condition.number if run.condition else 0)


def list_refreshes(condition: Condition) -> QuerySet[Run]:
    return condition.runs.filter(is_automatic=True).order_by("-id")


def find_current_map(condition: Condition) -> Run | None:
    return list_refreshes(condition).filter(status=Run.Status.DONE).first()


def list_current_maps(study: Study, without: Collection[int | None] = ()) -> list[Run]:
    """For downloads. They come with their arrays, which the next refresh deletes. `without` has conditions' ids."""
    done = study.runs.filter(is_automatic=True, status=Run.Status.DONE).select_related("arrays", "condition")
    conditions = [condition for condition in study.conditions.all() if condition.pk not in without]
    return [run for condition in conditions for run in done.filter(condition=condition).order_by("-id")[:1]]


def read_current_map(condition: Condition) -> SingleMap | None:
    run = find_current_map(condition)
    return cast(SingleMap, run.result) if run else None


def annotate_features(rows: QuerySet[M], prefix: str = "") -> QuerySet[M]:
    """`Study.refreshes_with_features` and `feature_checksum` in SQL. `prefix` leads from a row to its study."""
    has_features = ~Q((f"{prefix}feature_model", "")) | Q((f"{prefix}feature_table__isnull", False))
    annotated = rows.annotate(
        with_features=ExpressionWrapper(has_features & Q((f"{prefix}uses_features", True)), BooleanField()),
        table_checksum=Coalesce(f"{prefix}feature_table__checksum", Value("")),
    )
    return cast("QuerySet[M]", annotated)


def refresh_map(*, study_id: int, at_once: bool = False) -> None:
    """Queue each condition's own map if it is out of date, and its turn has come or it is wanted `at_once`."""
    with lock_study(study_id) as study:
        fields = REFRESH_FIELDS | {"revision": study.revision}
        if study.refreshes_with_features:
            fields |= {"uses_features": True, "feature_checksum": study.feature_checksum}
        for condition in study.conditions.all():
            if is_refresh_due(study, list_refreshes(condition).first(), at_once=at_once):
                list_refreshes(condition).exclude(status=Run.Status.DONE).delete()
                study.runs.create(condition=condition, is_automatic=True, **fields)


def is_refresh_due(study: Study, last: Run | None, *, at_once: bool = False) -> bool:
    if last is None:
        return study.revision > 0
    if last.finished_at and (last.uses_features != study.refreshes_with_features or last.has_other_features):
        return True
    if last.finished_at is None or last.revision == study.revision:
        return False
    duration = last.finished_at - (last.started_at or last.finished_at)
    return at_once or timezone.now() - last.finished_at >= _choose_pause(study, duration)


def _choose_pause(study: Study, duration: timedelta) -> timedelta:
    """After a refresh of one condition that took this long. The other conditions take their turns meanwhile."""
    shortest, factor = REFRESH_PAUSE, REFRESH_PAUSE_FACTOR
    if study.has_adaptive_queries:
        shortest, factor = ADAPTIVE_REFRESH_PAUSE, 1
    pause = ((1 + factor) * study.conditions.count() - 1) * duration
    return max(shortest, min(pause, MAX_PAUSE_PER_ANSWER * study.count_answers()))
