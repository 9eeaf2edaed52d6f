"""Where the analyses of one condition stand. It reads no arrays, so a page can ask every few seconds."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from django.db.models import Q

from crowd.analysis.comparisons import list_designed_groupings
from crowd.analysis.renewal import is_renewal_pending
from crowd.analysis.reporting import list_kinds
from crowd.analysis.runs import find_latest_runs
from crowd.analysis.workers import lacks_worker
from crowd.models import Condition, Run
from tercet.analyses import ANALYSES
from tercet.analyses.groups import GROUPS
from tercet.analyses.models import MODELS


class State(StrEnum):
    # Without a result.
    MISSING = "missing"
    COMPUTING = "computing"
    STOPPED = "stopped"
    # With one.
    CURRENT = "current"
    RENEWING = "renewing"
    OUT_OF_DATE = "out-of-date"


@dataclass(frozen=True)
class Outcome:
    """Of the methods behind one answer."""

    # The newest run of each, and the newest that finished.
    newest: list[Run]
    done: list[Run]
    # Whether the study is about to compute them by itself.
    is_pending: bool = False

    @cached_property
    def state(self) -> State:
        is_active = any(run.is_active for run in self.newest)
        if not self.done:
            if is_active or self.is_pending:
                return State.COMPUTING
            return State.STOPPED if self.newest else State.MISSING
        if is_active:
            return State.RENEWING
        if any(run.is_out_of_date for run in self.done):
            return State.RENEWING if self.is_pending else State.OUT_OF_DATE
        return State.CURRENT

    @property
    def is_busy(self) -> bool:
        return self.state in (State.COMPUTING, State.RENEWING)

    @cached_property
    def lacks_worker(self) -> bool:
        return any(map(lacks_worker, self.newest))

    @property
    def unfinished(self) -> list[Run]:
        return [run for run in self.newest if run.status != Run.Status.DONE]

    @property
    def errors(self) -> list[str]:
        return list(dict.fromkeys(run.error for run in self.newest if run.error))

    @property
    def has_caveats(self) -> bool:
        return any(run.result.caveats for run in self.done)


class Outcomes:
    def __init__(self, condition: Condition) -> None:
        self._study = study = condition.study
        # A comparison may read all conditions at once. Any other pooled run is only in the history.
        is_shown = Q(condition=condition) | Q(condition=None, method__in=[GROUPS.name, MODELS.name])
        shown = study.runs.filter(is_shown).values("pk")
        self._newest = find_latest_runs(study, pk__in=shown)
        self._done = find_latest_runs(study, pk__in=shown, status=Run.Status.DONE)
        self._is_pending = is_renewal_pending(study)

    def select(self, *methods: str, by: str | None = None) -> Outcome:
        """In the order of the methods. A comparison of groups has a run for each grouping, unless `by` names one."""

        def pick(runs: list[Run]) -> list[Run]:
            wanted = [run for run in runs if run.method in methods and by in (None, run.parameters.get("by"))]
            wanted.sort(key=lambda run: (methods.index(run.method), run.pk))
            return list({(run.method, run.parameters.get("by")): run for run in wanted}.values())

        newest, done = pick(self._newest), pick(self._done)
        is_standard = all(ANALYSES[method].is_standard for method in methods)
        if GROUPS.name in methods and any(by in (None, name) for name in list_designed_groupings(self._study)):
            is_standard = True
        return Outcome(newest, done, self._is_pending and self._will_renew(newest, done, is_standard))

    def _will_renew(self, newest: list[Run], done: list[Run], is_standard: bool) -> bool:
        # What failed or was cancelled is tried again only on other answers.
        if newest and not any(run.is_out_of_date for run in newest):
            return False
        return is_standard or any(run.kind in self._reported for run in done)

    @cached_property
    def _reported(self) -> set[str]:
        return {kind.name for kind in list_kinds(self._study) if kind.is_reported}
