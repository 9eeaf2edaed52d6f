"""Groups against each other."""

from dataclasses import dataclass

import msgspec

from tercet.analyses.base import Analysis, AnalysisResult, Array, Parameters
from tercet.answers import Answers
from tercet.progress import Progress
from tercet.statistics.group_test import GroupTest
from tercet.statistics.groups import GroupSize, LeftOutReason, Likeness, compare_groups

BY_CONDITION = "condition"


class GroupParameters(Parameters, frozen=True, kw_only=True):
    # The name of the variable that forms the groups.
    by: str = BY_CONDITION


class GroupFacts(GroupTest, frozen=True, kw_only=True):
    by: str
    groups: list[GroupSize]
    # By the group's name.
    left_out: dict[str, LeftOutReason]
    n_without_group: int
    # The name under which the maps' method is cited, and the dimensions of the maps behind the numbers.
    method: str
    n_axes: int
    likeness: list[Likeness]


class GroupsResult(AnalysisResult, frozen=True, kw_only=True, tag="groups/1"):
    groups: GroupFacts
    items: Array
    # Of shape (n_groups, n_items, 2), with NaN for an item that a group's map lacks.
    maps: Array
    # Each item's largest distance between two of the maps.
    shifts: Array
    # The observed statistic, and then that of each permutation. It is empty without a test.
    permutations: Array


@dataclass(frozen=True, kw_only=True, eq=False)
class GroupAnalysis(Analysis[GroupParameters, GroupsResult]):
    def reads_all_conditions(self, parameters: GroupParameters) -> bool:
        return parameters.by == BY_CONDITION

    def run(self, answers: Answers, parameters: GroupParameters, seed: int, progress: Progress) -> GroupsResult:
        """The groups are the answers' conditions, with -1 for none. `comparing.grouping` forms them by any variable."""
        assert answers.conditions is not None
        found = compare_groups(answers, seed, progress)
        facts = GroupFacts(
            **msgspec.structs.asdict(found.test),
            by=parameters.by,
            groups=found.sizes,
            left_out=found.left_out,
            n_without_group=answers.select(answers.conditions < 0).total_judgements,
            method=found.method.cited_name,
            n_axes=found.n_axes,
            likeness=found.likeness,
        )
        return GroupsResult(
            groups=facts,
            items=Array(answers.items),
            maps=Array(found.maps),
            shifts=Array(found.shifts),
            permutations=Array(found.permutations),
        )


GROUPS = GroupAnalysis(
    name="groups", title="Group comparison", defaults=GroupParameters(), result_type=GroupsResult, is_slow=True
)
