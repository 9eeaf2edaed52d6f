"""Groups against each other."""

from dataclasses import dataclass

import msgspec
import numpy as np
from msgspec.structs import replace

from tercet.analyses.base import Analysis, AnalysisResult, Array, Parameters
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.progress import Progress, divide_progress
from tercet.statistics.group_test import GroupTest
from tercet.statistics.groups import GroupSize, LeftOutReason, Likeness, compare_groups
from tercet.statistics.holm import apply_holm
from tercet.statistics.pairing import Pairing

BY_CONDITION, BY_SESSION = "condition", "session"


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
    # Where the same people are in every group.
    pairing: Pairing | None = None
    # Where sessions were compared within each condition, or the reverse. `p_value` is then the least of theirs.
    strata: list["Stratum"] = []
    stratified_by: str = ""
    # By name, why the others could not be.
    strata_left_out: dict[str, str] = {}


class Stratum(msgspec.Struct, frozen=True):
    name: str
    # Its p-values allow for the number of strata.
    facts: GroupFacts
    uncorrected_p_value: float | None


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
        return parameters.by in (BY_CONDITION, BY_SESSION)

    def run(self, answers: Answers, parameters: GroupParameters, seed: int, progress: Progress) -> GroupsResult:
        """The groups are the answers' conditions, with -1 for none. `comparing.grouping` forms them by any variable."""
        if answers.strata is None:
            return _compare(answers, parameters.by, seed, progress)
        results, left_out = dict[str, GroupsResult](), dict[str, str]()
        used, sizes = np.unique(answers.strata, return_counts=True)
        for stratum, step in zip(used, divide_progress(progress, sizes.tolist()), strict=True):
            name = answers.stratum_names[stratum]
            try:
                results[name] = _compare(answers.select(answers.strata == stratum), parameters.by, seed, step)
            except Refusal as refusal:
                left_out[name] = str(refusal)
        if not results:
            name, reason = next(iter(left_out.items()))
            raise Refusal(f"Nothing can be compared by {parameters.by} within “{name}”, or any other. {reason}")
        return _join_strata(results, left_out, answers.stratified_by)


def _compare(answers: Answers, by: str, seed: int, progress: Progress) -> GroupsResult:
    assert answers.conditions is not None
    found = compare_groups(answers, seed, progress)
    facts = GroupFacts(
        **msgspec.structs.asdict(found.test),
        by=by,
        groups=found.sizes,
        left_out=found.left_out,
        n_without_group=answers.select(answers.conditions < 0).total_judgements,
        method=found.method.cited_name,
        n_axes=found.n_axes,
        likeness=found.likeness,
        pairing=found.pairing,
    )
    return GroupsResult(
        groups=facts,
        items=Array(answers.items),
        maps=Array(found.maps),
        shifts=Array(found.shifts),
        permutations=Array(found.permutations),
    )


def _join_strata(results: dict[str, GroupsResult], left_out: dict[str, str], stratified_by: str) -> GroupsResult:
    """The whole has every stratum's groups and maps, and the test and shifts of the one that differs most clearly."""
    strata = _correct_p_values({name: result.groups for name, result in results.items()})
    clearest = min(strata, key=lambda name: strata[name].p_value or np.inf)
    facts = replace(
        strata[clearest],
        groups=[replace(group, name=f"{name}, {group.name}") for name in strata for group in strata[name].groups],
        likeness=[
            replace(pair, groups=[f"{name}, {group}" for group in pair.groups])
            for name in strata
            for pair in strata[name].likeness
        ],
        noise=None,
        pairing=None,
        left_out={},
        n_without_group=sum(one.n_without_group for one in strata.values()),
        strata=[Stratum(name, one, results[name].groups.p_value) for name, one in strata.items()],
        strata_left_out=left_out,
        stratified_by=stratified_by,
    )
    maps = np.concatenate([result.maps.values for result in results.values()])
    return replace(results[clearest], groups=facts, maps=Array(maps))


def _correct_p_values(strata: dict[str, GroupFacts]) -> dict[str, GroupFacts]:
    tested = {name: (facts.p_value, facts.noise) for name, facts in strata.items() if facts.p_value and facts.noise}
    of_views = apply_holm([p_value for p_value, _ in tested.values()])
    of_noise = apply_holm([noise.p_value for _, noise in tested.values()])
    return strata | {
        name: replace(strata[name], p_value=of_view, noise=replace(tested[name][1], p_value=noise_p_value))
        for name, of_view, noise_p_value in zip(tested, of_views, of_noise, strict=True)
    }


GROUPS = GroupAnalysis(
    name="groups", title="Group comparison", defaults=GroupParameters(), result_type=GroupsResult, is_slow=True
)
