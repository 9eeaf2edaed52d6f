"""Which results a study reports. The choice is by kind of result, so it outlasts any one run."""

from dataclasses import dataclass
from functools import cached_property
from math import inf

from crowd.analysis.comparisons import list_paired_groupings
from crowd.analysis.findings import choose_map, has_labels
from crowd.analysis.flags import report_on_check
from crowd.analysis.individuals import asks_again
from crowd.analysis.runs import list_reported_runs
from crowd.analysis.withdrawal import uses_withdrawn_answers
from crowd.models import Annotator, Condition, Run, Study
from tercet.analyses import ANALYSES
from tercet.analyses.annotators import ANNOTATORS
from tercet.analyses.groups import GROUPS
from tercet.analyses.models import MODELS
from tercet.analyses.separate_fits import INDIVIDUALS
from tercet.catalogue import DEFAULT_METHOD

# The one kind without runs of its own. It reads the labels off the map that is reported.
LABELS = "labels"
# For the methods whose own titles do not say what they give.
TITLES = {
    "tspte": "Map with confidence (t-SPTE)",
    "tste": "Map without confidence (t-STE)",
    "distances": "Distances without a map",
    "trust": "Cross-validation and learning curve",
    "mvte": "Several maps (MVTE)",
    "mixture": "Several maps, by person",
}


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
    def is_out_of_date(self) -> bool:
        return bool(self.stale_runs)

    def name_result(self, run: Run) -> str:
        return f"{self.title} ({run.condition.name})" if run.condition and run.condition_name else self.title

    def list_lacking(self, study: Study) -> list[Condition]:
        """The conditions in which it has no result."""
        covered = {run.condition_id for run in self.runs}
        return [] if None in covered else [one for one in study.conditions.all() if one.pk not in covered]


def list_kinds(study: Study) -> list[Kind]:
    """All that have a result, and the recommended map even before it has."""
    by_kind: dict[str, list[Run]] = {DEFAULT_METHOD: []}
    for run in sorted(list_reported_runs(study), key=lambda run: list(ANALYSES).index(run.method)):
        by_kind.setdefault(run.kind, []).append(run)
    usual = _choose_usual(study, by_kind)
    kinds = [Kind(name, _title(own), study.reported.get(name, name in usual), own) for name, own in by_kind.items()]
    if (maps := _choose_labelled_maps(kinds)) and has_labels(study):
        kinds.insert(1, Kind(LABELS, "Labels on the map", study.reported.get(LABELS, False), maps))
    return kinds


def order_by_condition(kinds: list[Kind]) -> list[tuple[Kind, Run]]:
    """The results of the reported ones. Those about all conditions together come last."""
    results = [(kind, run) for kind in kinds if kind.is_reported for run in kind.runs]
    return sorted(results, key=lambda pair: pair[1].condition.number if pair[1].condition else inf)


def list_shareable(kinds: list[Kind]) -> list[tuple[Kind, Run]]:
    """The reported results whose figures may be passed on. The annotator check has none."""
    return [
        (kind, run)
        for kind, run in order_by_condition(kinds)
        if run.is_published and not (run in kind.stale_runs and uses_withdrawn_answers(run))
    ]


def count_excluded_by_check(check: Run) -> int:
    flagged = report_on_check(check).result.list_excludable()
    return check.study.annotators.filter(pk__in=flagged, override=Annotator.Override.EXCLUDE).count()


def _title(runs: list[Run]) -> str:
    return TITLES.get(runs[0].method, runs[0].method_title) if runs else Run.TITLES[DEFAULT_METHOD]


def _choose_usual(study: Study, by_kind: dict[str, list[Run]]) -> set[str]:
    """The kinds that are reported until the researcher decides otherwise."""
    main_map = choose_map([run for runs in by_kind.values() for run in runs])
    usual = {main_map.kind if main_map else DEFAULT_METHOD}
    if any(count_excluded_by_check(check) for check in by_kind.get(ANNOTATORS.name, [])):
        usual.add(ANNOTATORS.name)
    # People are asked twice for the sake of this comparison.
    usual |= {f"{GROUPS.name}:{by}" for by in list_paired_groupings(study)}
    if asks_again(study):
        usual.add(INDIVIDUALS.name)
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
