"""Which results a study reports. The choice is by kind of result, so it outlasts any one run."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from crowd.analysis.findings import choose_map, has_labels
from crowd.analysis.flags import report_on_check
from crowd.analysis.runs import list_reported_runs
from crowd.models import Annotator, Run, Study
from tercet.analyses import ANALYSES
from tercet.analyses.annotators import ANNOTATORS
from tercet.analyses.groups import GROUPS
from tercet.analyses.models import MODELS
from tercet.catalogue import DEFAULT_METHOD

# The one kind without runs of its own. It reads the labels off the map that is reported.
LABELS = "labels"


@dataclass(frozen=True, eq=False)
class Kind:
    name: str
    title: str
    is_reported: bool
    # The newest result in each condition that has one.
    runs: list[Run]

    @cached_property
    def stale_runs(self) -> list[Run]:
        return [run for run in self.runs if run.is_out_of_date]

    @property
    def current_runs(self) -> list[Run]:
        return [run for run in self.runs if run not in self.stale_runs]

    @property
    def is_out_of_date(self) -> bool:
        return bool(self.stale_runs)


def list_kinds(study: Study, runs: Sequence[Run] | None = None) -> list[Kind]:
    """All that have a result, and the recommended map even before it has. `runs` are `list_reported_runs`."""
    runs = list_reported_runs(study) if runs is None else runs
    by_kind: dict[str, list[Run]] = {DEFAULT_METHOD: []}
    for run in sorted(runs, key=lambda run: list(ANALYSES).index(run.method)):
        by_kind.setdefault(run.kind, []).append(run)
    usual = _choose_usual(study, by_kind)
    kinds = [
        Kind(name, own[0].method_title if own else Run.TITLES[name], study.reported.get(name, name in usual), own)
        for name, own in by_kind.items()
    ]
    if (maps := _choose_labelled_maps(kinds)) and has_labels(study):
        kinds.insert(1, Kind(LABELS, "Labels on the map", study.reported.get(LABELS, False), maps))
    return kinds


def count_excluded_by_check(check: Run) -> int:
    flagged = report_on_check(check).result.list_excludable()
    return check.study.annotators.filter(pk__in=flagged, override=Annotator.Override.EXCLUDE).count()


def _choose_usual(study: Study, by_kind: dict[str, list[Run]]) -> set[str]:
    """The kinds that are reported until the researcher decides otherwise."""
    main_map = choose_map([run for runs in by_kind.values() for run in runs])
    usual = {main_map.kind if main_map else DEFAULT_METHOD}
    if any(count_excluded_by_check(check) for check in by_kind.get(ANNOTATORS.name, [])):
        usual.add(ANNOTATORS.name)
    asked = study.runs.filter(method__in=[MODELS.name, GROUPS.name], is_self_started=False, status=Run.Status.DONE)
    return usual | {run.kind for run in asked.defer("summary")}


def _choose_labelled_maps(kinds: list[Kind]) -> list[Run]:
    """One in each condition, and a reported one if there is any."""
    maps = [run for kind in kinds for run in kind.runs if run.has_one_map]
    reported = [run for kind in kinds if kind.is_reported for run in kind.runs if run.has_one_map]
    by_condition: dict[int | None, list[Run]] = {}
    for run in reported or maps:
        by_condition.setdefault(run.condition_id, []).append(run)
    return list(filter(None, map(choose_map, by_condition.values())))
