"""What a draft's answers would buy: the accuracy of its map, and the power to find a change."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from crowd.analysis.runs import read_current_map
from crowd.analysis.triplets import load_triplets
from crowd.errors import Refusal
from crowd.models import Condition, Study
from crowd.studies.items import require_enough_items
from crowd.studies.pilots import list_telling_conditions
from crowd.studies.planning import Budget, plan_budget
from tercet.designs.adaptive import RANDOM_EVERY
from tercet.reports.outlook import list_doubts
from tercet.statistics import outlook
from tercet.statistics.outlook import Band, Evidence
from tercet.statistics.power import Change, Comparison

# A larger pilot would keep the page waiting, and its map says more.
MOST_ANSWERS_READ = 20_000
# The curve goes on to twice the plan, or further if so thin a plan would show none of its bend.
REACHES, AMPLE_SIZE = (2, 4, 8), 20
N_STEPS = 48
USUAL_SHARE_MOVED, USUAL_SHIFT = 0.1, 0.2


class Step(NamedTuple):
    # Of the planned answers and cost.
    multiple: float
    accuracy: Band


@dataclass(frozen=True)
class Outlook:
    budget: Budget
    n_items: int
    pilot: Evidence | None
    has_pilots: bool
    doubts: list[str]
    steps: list[Step]
    comparisons: dict[Literal["conditions", "sessions"], Comparison]

    def find_accuracy(self, multiple: float = 1) -> Band:
        return min(self.steps, key=lambda step: abs(step.multiple - multiple)).accuracy

    @property
    def most_moved(self) -> int:
        """If more moved, it would be the others that had."""
        return self.n_items // 2

    @property
    def usual_change(self) -> Change:
        return Change(max(1, round(USUAL_SHARE_MOVED * self.n_items)), USUAL_SHIFT)


def look_ahead(study: Study) -> Outlook:
    """Of a draft."""
    require_enough_items(study)
    budget, task, n_items = plan_budget(study), study.task_spec, study.items.count()
    n_answers = budget.n_answers_per_condition
    if not n_answers:
        raise Refusal("This plan has no answers yet. Add queries, or raise the limit on answers.")
    can_grow = study.collection.design_spec.takes_number

    def measure(multiple: float) -> float:
        n_queries = min(budget.design.n_queries, n_answers)
        if can_grow:
            n_queries = min(task.count_queries(n_items), max(1, round(multiple * n_queries)))
        return outlook.measure_size(task, n_items, n_queries, multiple * n_answers)

    offered = [one for conditions in list_telling_conditions(study) for one in _read_pilot(conditions)]
    pilot = outlook.choose_evidence(task, measure(1), offered)
    reach = next((reach for reach in REACHES if measure(reach) >= AMPLE_SIZE), REACHES[-1] if can_grow else REACHES[0])
    multiples = [reach * number / N_STEPS for number in range(1, N_STEPS + 1)]
    steps = [Step(multiple, outlook.expect_accuracy(task, measure(multiple), pilot)) for multiple in multiples]
    doubts = list_doubts(task, n_items, study.collection.design_spec, uses_features=study.uses_features)
    comparisons = _list_comparisons(study, budget, n_items)
    return Outlook(budget, n_items, pilot, study.pilots.exists(), doubts, steps, comparisons)


def _read_pilot(conditions: list[Condition]) -> list[Evidence]:
    pilot, found = conditions[0].study, []
    if pilot.count_answers() <= MOST_ANSWERS_READ:
        first, *others = (load_triplets(pilot, condition, single=True) for condition in conditions)
        found.append(outlook.measure_agreement(first.extend(others)))
    maps = [
        outlook.read_accuracy(pilot.task_spec, fit.held_out, fit.n_items, fit.n_answers)
        for fit in map(read_current_map, conditions)
        if fit and fit.held_out and not (fit.is_combined or fit.has_adaptive_queries)
    ]
    # The plan has to serve its hardest condition.
    found.append(min(filter(None, maps), key=lambda one: one.measured.middle, default=None))
    return list(filter(None, found))


def _list_comparisons(
    study: Study, budget: Budget, n_items: int
) -> dict[Literal["conditions", "sessions"], Comparison]:
    """Each is between two maps, and counts only the annotators who are expected to be kept."""
    collection, n_answers = study.collection, budget.n_answers_per_condition
    if collection.design_spec.adapts:
        # The test leaves out adaptive queries, which follow each group's own answers.
        n_answers //= RANDOM_EVERY

    def compare(*, is_paired: bool) -> Comparison:
        return Comparison(
            task=study.task_spec,
            n_items=n_items,
            n_people=max(1, budget.n_people_per_condition * (100 - collection.expected_exclusions) // 100),
            n_answers=n_answers,
            answers_per_query=max(1, n_answers / budget.design.n_queries),
            is_paired=is_paired,
        )

    found: dict[Literal["conditions", "sessions"], Comparison] = {}
    if study.base_conditions.count() > 1:
        found["conditions"] = compare(is_paired=collection.is_within)
    if study.has_sessions:
        found["sessions"] = compare(is_paired=True)
    return found
