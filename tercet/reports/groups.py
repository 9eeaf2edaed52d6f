"""Groups against each other, in words."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from math import factorial, nan
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from tercet.analyses.base import Array
from tercet.analyses.groups import BY_CONDITION, BY_SESSION, GroupFacts, GroupsResult
from tercet.files.names import order_naturally
from tercet.reports.base import Part
from tercet.reports.comparisons import ComparisonReport
from tercet.reports.findings import Finding, tabulate_rows
from tercet.statistics.group_test import MIN_PAIRED_PEOPLE, MIN_PEOPLE, Noise, NoTestReason
from tercet.statistics.groups import GroupSize, LeftOutReason, Likeness, measure_moves
from tercet.wording import count, join_words, spell_p_value

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot

N_MOVERS = 5
MAX_BARS = 30
MAX_MAPS = 20
NOT_TESTED = "We did not test the difference."
LEFT_OUT_REASONS: dict[LeftOutReason, str] = {
    "too_few_answers": "too few answers for a map",
    "too_few_people": f"fewer than {MIN_PEOPLE} people",
}
NO_TEST_REASONS: dict[NoTestReason, str] = {
    "no_annotators": "the answers do not say who gave them, and a test must compare people",
    "too_few_people": f"there are too few people: each group needs {MIN_PEOPLE}, and one has {{fewest}}",
    "too_few_splits": "there are too few people for any result to reach p < 0.05",
    "different_queries": (
        "the groups were asked different kinds of queries, which alone would make their answers differ"
    ),
    "same_items": "every trial showed the same items, so that none can be held out of the map",
    "noise_ignored": "this comparison did not allow for differences in noise. Run it again",
}


class GroupsReport(ComparisonReport[GroupsResult]):
    @cached_property
    def part(self) -> Part:
        names, facts = self.context.name_items(self.result.items.values), self.result.groups
        describe = _describe_strata if facts.strata else _describe_all
        cautions = _list_omissions(facts)
        cautions += _list_cautions_of_strata(facts)
        cautions += [f"“{name}” is left out. {reason}" for name, reason in facts.strata_left_out.items()]
        title = f"{name_groups(facts).capitalize()} against each other"
        return Part(title, names, describe(self.result, names), [*self.list_cautions(), *cautions])


def name_groups(facts: GroupFacts) -> str:
    by = facts.by.casefold()
    return f"{by}s" if by in (BY_CONDITION, BY_SESSION) and (facts.strata or facts.pairing) else "groups"


def explain_no_test(facts: GroupFacts) -> str:
    facts = facts.strata[0].facts if facts.strata else facts
    needed = MIN_PAIRED_PEOPLE if len(facts.groups) == 2 else MIN_PEOPLE
    if facts.pairing and facts.pairing.n_people < needed:
        return (
            f"there are too few people: a paired test needs {needed} who answered in {_spell_all(facts)}, "
            f"and {facts.pairing.n_people} did"
        )
    assert facts.not_tested_because
    return NO_TEST_REASONS[facts.not_tested_because].format(fewest=facts.fewest_people)


def _spell_all(facts: GroupFacts) -> str:
    return f"{'both' if len(facts.groups) == 2 else f'all {len(facts.groups)}'} {name_groups(facts)}"


def _spell_unpaired(facts: GroupFacts) -> str:
    if not (facts.pairing and facts.pairing.n_left_out):
        return ""
    return f"{count(facts.pairing.n_left_out, 'person', 'people')} who did not answer in {_spell_all(facts)}"


def _list_omissions(facts: GroupFacts, *, with_ungrouped: bool = True) -> list[str]:
    notes = [f"The group “{name}” is left out, since it has {why}." for name, why in _list_left_out(facts)]
    if unpaired := _spell_unpaired(facts):
        notes.append(f"Left out {unpaired}.")
    if facts.n_without_group and with_ungrouped:
        notes.append(f"Left out {_spell_ungrouped(facts)}.")
    return notes


def _count_tests(facts: GroupFacts) -> int:
    return sum(stratum.facts.p_value is not None for stratum in facts.strata)


def _list_cautions_of_strata(whole: GroupFacts) -> list[str]:
    """One that holds for several is given once."""
    places: dict[str, list[str]] = {}
    for stratum in whole.strata:
        facts = stratum.facts
        cautions = _list_omissions(facts, with_ungrouped=False)
        if facts.pairing and facts.p_value:
            least_p_value = (1 / factorial(len(facts.groups))) ** (facts.pairing.n_people - 1)
            if least_p_value * _count_tests(whole) >= 0.05:
                cautions.append("With so few people and several tests, even a large change may not reach p < 0.05.")
        for caution in cautions:
            places.setdefault(caution, []).append(f"“{stratum.name}”")
    return [f"In {join_words(names)}: {caution}" for caution, names in places.items()]


def _describe_all(result: GroupsResult, names: Sequence[str]) -> list[Finding]:
    return [_describe_test(result), _describe_maps(result, names), _describe_likeness(result.groups)]


def _describe_strata(result: GroupsResult, names: Sequence[str]) -> list[Finding]:
    """Each finding has every stratum's sentence and rows, and one figure."""
    facts, start, found = result.groups, 0, {}
    for stratum in facts.strata:
        maps = result.maps.values[start : start + len(stratum.facts.groups)]
        start += len(maps)
        own = msgspec.structs.replace(result, groups=stratum.facts, maps=Array(maps), shifts=Array(measure_moves(maps)))
        found[stratum.name] = _describe_all(own, names)
    within = facts.stratified_by
    test, moves, likeness = (
        _merge(dict(zip(found, alike, strict=True)), within) for alike in zip(*found.values(), strict=True)
    )
    n_tests = _count_tests(facts)
    corrected = f" The p-values allow for {n_tests} tests, by Holm's correction." if n_tests > 1 else ""
    clearest = next(stratum.name for stratum in facts.strata if stratum.facts.p_value == facts.p_value)
    of_all = _describe_maps(result, names)
    return [
        replace(
            test,
            title=_ask(facts),
            hint=f"{test.hint}{corrected} The {within}s' results are not tested against each other.",
            methods=f"{_describe_stratified_method(facts, within)}{corrected}",
            plot=_plot_test(result, f" in {clearest}"),
        ),
        replace(
            moves,
            hint=f"{of_all.hint} The numbers mark the items that move most in “{clearest}”.",
            methods=of_all.methods,
            plot=of_all.plot,
        ),
        replace(likeness, plot=_describe_likeness(facts).plot),
    ]


def _merge(findings: dict[str, Finding], heading: str) -> Finding:
    widest = max(findings.values(), key=lambda finding: len(finding.table.header))
    width = len(widest.table.header)
    rows = [
        [*row, *[None] * (width - len(row)), name] for name, one in findings.items() for row in one.table.list_rows()
    ]
    return replace(
        widest,
        sentence="\n".join(f"In “{name}”: {finding.sentence}" for name, finding in findings.items()),
        methods=" ".join(f"In “{name}”: {one.methods}" for name, one in findings.items() if one.methods),
        table=tabulate_rows([*widest.table.header, heading], rows),
    )


def _list_left_out(facts: GroupFacts) -> list[tuple[str, str]]:
    return [(name, LEFT_OUT_REASONS[facts.left_out[name]]) for name in sorted(facts.left_out, key=order_naturally)]


def _spell_ungrouped(facts: GroupFacts) -> str:
    return f"{count(facts.n_without_group, 'answer')} without a value for {facts.by}"


def _spell_group(group: GroupSize) -> str:
    people = f"{count(group.n_people, 'person', 'people')}, " if group.n_people else ""
    return f"{group.name} ({people}{count(group.n_answers, 'answer')})"


def _describe_groups(facts: GroupFacts) -> str:
    compared = "the same people" if facts.pairing else "groups"
    sentences = [f"We compared {compared} by {facts.by}: {join_words([_spell_group(one) for one in facts.groups])}."]
    if unpaired := _spell_unpaired(facts):
        sentences.append(f"We left out {unpaired}.")
    sentences += [f"We left out the group “{name}”, which had {why}." for name, why in _list_left_out(facts)]
    if facts.n_without_group:
        sentences.append(f"We left out {_spell_ungrouped(facts)}.")
    return " ".join(sentences)


def _describe_test(result: GroupsResult) -> Finding:
    facts = result.groups
    p_value, noise = facts.p_value, facts.noise
    name, title = "group-test", _ask(facts)
    header = ["group", "n_people", "n_answers", "p_value"]
    rows = [[group.name, group.n_people, group.n_answers, p_value] for group in facts.groups]
    if facts.not_tested_because:
        return Finding(
            name=name,
            title=title,
            sentence=f"There is no test of the difference, because {explain_no_test(facts)}.",
            methods=f"{_describe_groups(facts)} {NOT_TESTED}",
            table=tabulate_rows(header, rows),
            plot=None,
        )
    assert p_value is not None
    assert noise is not None
    rows = [[*row, accuracy, noise.p_value] for row, accuracy in zip(rows, noise.accuracies, strict=True)]
    return Finding(
        name=name,
        title=title,
        sentence=f"{_state_difference(facts, p_value)} {_state_noise(facts, p_value, noise)}",
        hint="By convention, p < 0.05 counts as a difference. A larger p does not show that the groups are alike, and "
        "of twenty comparisons between groups that are alike, one falls below 0.05.",
        methods=f"{_describe_groups(facts)} {_describe_procedure(facts)}: {_describe_outcome(facts, p_value, noise)}",
        table=tabulate_rows([*header, "accuracy", "noise_p_value"], rows),
        plot=_plot_test(result),
    )


def _ask(facts: GroupFacts) -> str:
    groups = name_groups(facts)
    return f"Do the groups by {facts.by} differ?" if groups == "groups" else f"Did the {groups} differ?"


def _plot_test(result: GroupsResult, where: str = "") -> "Callable[[Marks], Plot] | None":
    p_value = result.groups.p_value
    if p_value is None:
        return None

    def plot(_: "Marks") -> "Plot":
        from tercet.figures.people import plot_permutations

        return plot_permutations(result.permutations.values, spell_p_value(p_value) + where)

    return plot


def _state_difference(facts: GroupFacts, p_value: float) -> str:
    if facts.pairing:
        claim = f"same {facts.pairing.n_people:,} people see the items differently from one {facts.by} to another"
        if p_value < 0.05:
            return f"The {claim}, in a way that noise does not explain (paired test, {spell_p_value(p_value)})."
        return f"There is no clear sign that the {claim} (paired test, {spell_p_value(p_value)})."
    if p_value < 0.05:
        return f"The groups see the items differently, in a way that noise does not explain ({spell_p_value(p_value)})."
    return f"There is no clear sign that the groups see the items differently ({spell_p_value(p_value)})."


def _state_noise(facts: GroupFacts, p_value: float, noise: Noise) -> str:
    ranked = sorted(zip(noise.accuracies, (group.name for group in facts.groups), strict=True))
    (low, lowest), (high, highest) = ranked[0], ranked[-1]
    shares = (
        f"a map of everyone predicts {low:.0%} of the answers of “{lowest}”, and {high:.0%} of those of “{highest}” "
        f"({spell_p_value(noise.p_value)})"
    )
    if noise.p_value >= 0.05:
        return f"No {name_groups(facts).removesuffix('s')} is clearly noisier: {shares}."
    if p_value < 0.05:
        return f"Also, {shares}. That may come from noise, or from the difference itself."
    if facts.pairing:
        return f"They were less noisy in “{highest}”, which is not a change of view: {shares}."
    return f"They do differ in noise, such as guessing: {shares}."


def _describe_procedure(facts: GroupFacts) -> str:
    """Without its full stop."""
    permuted = "random teams of people" if facts.are_in_teams else "people"
    if facts.pairing:
        whose = "random team's" if facts.are_in_teams else "person's"
        how = f"with a paired test, by {facts.n_permutations:,} permutations of each {whose} own {name_groups(facts)}"
    else:
        within = ", and within each person who was in several groups" if facts.n_in_several_groups else ""
        how = f"by {facts.n_permutations:,} permutations of {permuted} between the groups{within}"
    return (
        f"We tested the difference {how}. The statistic was the studentised agreement within groups in their "
        f"residuals from a cross-validated {facts.n_axes}-dimensional t-STE map of everyone, allowing for each group's "
        "level of noise"
    )


def _describe_stratified_method(whole: GroupFacts, within: str) -> str:
    tested = [stratum.facts for stratum in whole.strata if stratum.facts.noise]
    sentences = [f"We compared the {name_groups(whole)} within each {within}."]
    sentences += dict.fromkeys(f"{_describe_procedure(facts)}." for facts in tested)
    for stratum in whole.strata:
        facts = stratum.facts
        sentences.append(f"In “{stratum.name}”: {_describe_groups(facts)}")
        if facts.p_value and facts.noise:
            sentences.append(f"The test gave {_describe_outcome(facts, facts.p_value, facts.noise)}")
        else:
            sentences.append(NOT_TESTED)
    sentences += [f"We left out “{name}”, which had too few answers to compare." for name in whole.strata_left_out]
    return " ".join(sentences)


def _describe_outcome(facts: GroupFacts, p_value: float, noise: Noise) -> str:
    accuracies = join_words([f"{accuracy:.1%}" for accuracy in noise.accuracies])
    text = (
        f"{spell_p_value(p_value)}. That map predicted {accuracies} of the {name_groups(facts)}' answers "
        f"(Welch's statistic under the same permutations: {spell_p_value(noise.p_value)}). "
        f"The tests read {count(facts.n_tested_answers, 'answer')}"
    )
    if facts.has_different_queries:
        return f"{text}: one for each set of three items in each group, since the groups were asked different queries."
    if facts.n_tested_answers < sum(group.n_answers for group in facts.groups):
        return f"{text}, without ties, adaptive queries, or items that a group never saw."
    return f"{text}."


def _describe_maps(result: GroupsResult, names: Sequence[str]) -> Finding:
    facts, maps, shifts = result.groups, result.maps.values, result.shifts.values
    order = np.argsort(-shifts, kind="stable").tolist()
    movers = order[: min(N_MOVERS, int((~np.isnan(shifts)).sum()) // 2)]
    if facts.p_value is not None and facts.p_value < 0.05:
        warning = "Some of each move is noise, so take single items as leads."
    else:
        warning = "These moves may all be noise."

    def plot(marks: "Marks") -> "Plot":
        from tercet.figures.maps import plot_maps

        titles = [f"{facts.by}: {_spell_group(group)}" for group in facts.groups]
        if facts.strata:
            titles = [_spell_group(group) for group in facts.groups]
        return plot_maps(replace(marks, numbered=movers), maps[:MAX_MAPS], titles[:MAX_MAPS], are_aligned=True)

    rows = [
        [names[item], group.name, *points[item].tolist(), float(shifts[item])]
        for item in order
        for group, points in zip(facts.groups, maps, strict=True)
        if not np.isnan(points[item, 0])
    ]
    sentence = (
        f"The items that move most are {join_words([names[item] for item in movers])}: by "
        f"{shifts[movers[-1]]:.2f} to {shifts[movers[0]]:.2f} times the map's radius, where the typical item moves by "
        f"{np.nanmedian(shifts):.2f}."
    )
    return Finding(
        name="group-maps",
        title="Which items move?",
        sentence=sentence if round(shifts[movers[0]], 2) else "No item moves.",
        hint=f"The maps are turned and resized to match. {warning}",
        methods=f"We fitted a 2-dimensional map to each group's single answers with {facts.method}, and aligned "
        "each to the map of all by Procrustes rotation at equal size.",
        table=tabulate_rows(["item", "group", "x1", "x2", "shift"], rows),
        plot=plot,
    )


def _describe_likeness(facts: GroupFacts) -> Finding:
    between = _spell_range([pair.correlation for pair in facts.likeness if _is_between(pair)])
    within = _spell_range([pair.correlation for pair in facts.likeness if not _is_between(pair)])
    groups = name_groups(facts)
    spelt = f"{between} between {groups}, and {within} between two halves of one {groups.removesuffix('s')}"
    is_known = any(pair.correlation is not None for pair in facts.likeness)
    if is_known:
        sentence = f"The correlation of the similarities is {spelt}."
        methods = (
            f"Spearman's correlation between the distances in {facts.n_axes}-dimensional maps of half a group each "
            f"was {spelt}, on average over three random splits."
        )
    else:
        sentence, methods = "Half a group has too few answers for a map, so there is nothing to correlate.", ""

    def plot(_: "Marks") -> "Plot":
        from tercet.figures.bars import Bars, plot_bars

        shown, title = facts.likeness[:MAX_BARS], "Maps of half a group each"
        if len(facts.likeness) > MAX_BARS:
            title += f", the first {MAX_BARS} pairs"
        names = [pair.groups[0] if _is_between(pair) else f"Within {pair.groups[0]}" for pair in shown]
        seconds = [("and", pair.groups[1] if _is_between(pair) else "") for pair in shown]
        values = [nan if pair.correlation is None else pair.correlation for pair in shown]
        hatched = [_is_between(pair) for pair in shown]
        axis = "Rank correlation of distances"
        return plot_bars(Bars(title, axis, names, values, limits=(0, 1), hatched=hatched, seconds=seconds))

    rows = [[*pair.groups, pair.correlation] for pair in facts.likeness]
    return Finding(
        name="group-likeness",
        title=f"How alike are the {name_groups(facts)}' similarities?",
        sentence=sentence,
        hint="Groups that see the items alike agree about as well as the halves of one group, whose value shows what "
        "noise allows. A smaller group agrees less, with itself and with others.",
        methods=methods,
        table=tabulate_rows(["group", "other", "correlation"], rows),
        plot=plot if is_known else None,
    )


def _is_between(pair: Likeness) -> bool:
    return pair.groups[0] != pair.groups[1]


def _spell_range(values: Sequence[float | None]) -> str:
    known = [value for value in values if value is not None]
    if not known:
        return "unknown"
    low, high = f"{min(known):z.2f}", f"{max(known):z.2f}"
    return low if low == high else f"{low} to {high}"
