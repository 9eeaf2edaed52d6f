"""Keeping a closed study's results up to date. All of it follows from stored rows, so a restart loses nothing."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404
from django.utils import timezone

from crowd.analysis.comparisons import list_designed_groupings
from crowd.analysis.parameters import complete_parameters, list_standard
from crowd.analysis.reporting import list_kinds
from crowd.analysis.runs import annotate_features, choose_seed, find_latest_runs, reads_all_conditions, refresh_map
from crowd.errors import Refusal, WrongState
from crowd.models import Renewal, Run, Study
from crowd.models.runs import ACTIVE
from crowd.studies.locking import lock_study
from tercet.analyses import ANALYSES
from tercet.analyses.groups import GROUPS

# So that several exclusions in a row cost one renewal.
QUIET_PERIOD = timedelta(seconds=8)


def is_renewal_pending(study: Study) -> bool:
    """Whether results are on their way without anyone asking, even if their runs are not queued yet."""
    if study.state != Study.State.CLOSED:
        return False
    return (
        _list_changed().filter(pk=study.pk).exists()
        or Renewal.objects.filter(study=study, due_at__isnull=False).exists()
        or _list_unfinished(study).exists()
    )


def renew_closed_studies() -> None:
    reopened = Renewal.objects.exclude(study__state=Study.State.CLOSED).values_list("study", flat=True)
    for study_id in [*reopened, *_list_changed().values_list("id", flat=True)]:
        with suppress(Http404), lock_study(study_id) as study:
            _start_over(study)
    # Features that are on their way would make the results out of date at once.
    awaited = Run.objects.filter(method=Run.FEATURES, status__in=ACTIVE, study__uses_features=True)
    due = Renewal.objects.filter(due_at__lte=timezone.now()).exclude(study__in=awaited.values("study"))
    for study_id in list(due.values_list("study", flat=True)):
        with suppress(Http404), lock_study(study_id) as study:
            # Another machine's supervisor may have come first.
            if due.filter(study=study).update(due_at=None):
                # The recommended map is copied from the refreshed one.
                refresh_map(study_id=study_id, at_once=True)
                _queue(_plan_runs(study, retries=False), is_self_started=True)


def renew_results(*, study: Study) -> list[Run]:
    """On request, queue the standard and reported results that are missing or out of date, and not yet on their way."""
    with lock_study(study.pk) as study:
        if study.is_draft:
            raise WrongState("Launch the study and collect some answers first.")
        return _queue(_plan_runs(study, retries=True), is_self_started=False)


def choose_reported(*, study: Study, choices: Mapping[str, bool]) -> Study:
    """By kind. Those that are not named stay as they are, so that two people can choose at once."""
    with lock_study(study.pk) as study:
        if study.is_draft:
            raise WrongState("Launch the study first.")
        known = [kind.name for kind in list_kinds(study)]
        if strangers := [name for name in choices if name not in known]:
            raise Refusal(f"This study has no result “{strangers[0]}”. It has: {', '.join(known)}.")
        study.reported |= choices
        study.save(update_fields=["reported"])
        # A result may have fallen behind while nobody reported it.
        if study.state == Study.State.CLOSED and any(choices.values()):
            _queue((run for run in _plan_runs(study, retries=False) if choices.get(run.kind)), is_self_started=True)
    return study


def delete_superseded(run: Run) -> None:
    """The earlier self-started runs of its kind. Their last result stays until this one has its own."""
    earlier = run.list_alike().filter(is_self_started=True, pk__lt=run.pk).exclude(status__in=ACTIVE)
    if run.status != Run.Status.DONE:
        earlier = earlier.exclude(status=Run.Status.DONE)
    unnamed = [key for key, names in earlier.values_list("id", "dimension_names") if not any(names)]
    Run.objects.filter(pk__in=unnamed).delete()


def _list_changed() -> QuerySet[Study]:
    seen = Renewal.objects.filter(
        study=OuterRef("pk"),
        revision=OuterRef("revision"),
        uses_features=OuterRef("with_features"),
        feature_checksum=OuterRef("table_checksum"),
    )
    return annotate_features(Study.objects.filter(state=Study.State.CLOSED, revision__gt=0)).filter(~Exists(seen))


def _list_unfinished(study: Study) -> QuerySet[Run]:
    return study.runs.filter(is_self_started=True, status__in=ACTIVE)


def _start_over(study: Study) -> None:
    # A worker stops when its row is gone. A row that stayed as cancelled would look like the researcher's decision.
    _list_unfinished(study).delete()
    if study.state != Study.State.CLOSED:
        Renewal.objects.filter(study=study).delete()
        return
    seen = {
        "revision": study.revision,
        "uses_features": study.refreshes_with_features,
        "feature_checksum": study.feature_checksum,
        "due_at": timezone.now() + QUIET_PERIOD,
    }
    Renewal.objects.update_or_create(study=study, defaults=seen)


def _queue(planned: Iterator[Run], *, is_self_started: bool) -> list[Run]:
    runs = list(planned)
    for run in runs:
        run.is_self_started = is_self_started
        run.save()
        delete_superseded(run)
    return runs


def _plan_runs(study: Study, *, retries: bool) -> Iterator[Run]:
    """Unsaved ones. `retries` includes those that failed or were cancelled on the same answers."""
    reported = {kind.name for kind in list_kinds(study) if kind.is_reported}
    examples = {(run.kind, run.condition_id): run for run in _list_standard_runs(study)}
    # A result keeps its settings and its seed, whatever failed since.
    for run in find_latest_runs(study, status__in=[Run.Status.DONE, *ACTIVE]):
        if run.kind in reported or (run.kind, run.condition_id) in examples:
            examples[run.kind, run.condition_id] = run
    newest = {(run.kind, run.condition_id): run for run in find_latest_runs(study)}
    for key, example in examples.items():
        successor = _make_successor(example)
        if example.pk and _serves_as(example, successor):
            continue
        if retries or key not in newest or not _serves_as(newest[key], successor):
            yield successor


def _list_standard_runs(study: Study) -> Iterator[Run]:
    conditions = list(study.conditions.all())
    seeds = {condition: choose_seed(study, condition) for condition in conditions}
    comparisons = [(GROUPS.name, {"by": by}) for by in list_designed_groupings(study)]
    for method, given in [*((method, {}) for method in list_standard(study)), *comparisons]:
        parameters = complete_parameters(study, method, given)
        if reads_all_conditions(method, parameters):
            yield Run(study=study, method=method, parameters=parameters, seed=seeds[conditions[0]])
            continue
        for condition in conditions:
            yield Run(study=study, method=method, condition=condition, parameters=parameters, seed=seeds[condition])


def _make_successor(run: Run) -> Run:
    study = run.study
    # If its table was removed, nobody asked for the built-in features instead.
    overrides = run.overrides_features and not (run.feature_checksum and not study.feature_checksum)
    as_study = ANALYSES[run.method].takes_features and study.refreshes_with_features
    uses_features = run.uses_features if overrides else as_study
    return Run(
        study=study,
        condition=run.condition,
        method=run.method,
        parameters=run.parameters,
        seed=run.seed,
        uses_features=uses_features,
        overrides_features=overrides,
        feature_checksum=study.feature_checksum if uses_features else "",
        revision=study.revision,
    )


def _serves_as(run: Run, successor: Run) -> bool:
    """Whether it has read what its successor would, or is going to."""
    if run.uses_features != successor.uses_features:
        return False
    return run.status == Run.Status.QUEUED or not run.is_out_of_date
