"""Groups against each other, in words."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import nan
from typing import TYPE_CHECKING

import numpy as np

from tercet.analyses.groups import GroupFacts, GroupsResult
from tercet.files.names import order_naturally
from tercet.reports.base import Part
from tercet.reports.comparisons import ComparisonReport
from tercet.reports.findings import Finding, tabulate_rows
from tercet.statistics.group_test import MIN_PEOPLE, Noise, NoTestReason
from tercet.statistics.groups import GroupSize, LeftOutReason, Likeness
from tercet.wording import count, join_words, spell_p_value

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot

N_MOVERS = 5
MAX_BARS = 30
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
    "noise_ignored": "this comparison did not allow for differences in noise. Run it again",
}


class GroupsReport(ComparisonReport[GroupsResult]):
    @cached_property
    def part(self) -> Part:
        names, facts = self.context.name_items(self.result.items.values), self.result.groups
        findings = [_describe_test(self.result), _describe_maps(self.result, names), _describe_likeness(facts)]
        cautions = [f"The group “{name}” is left out, since it has {why}." for name, why in _list_left_out(facts)]
        if facts.n_without_group:
            cautions.append(f"Left out {_spell_ungrouped(facts)}.")
        return Part("Groups against each other", names, findings, [*self.list_cautions(), *cautions])


def _list_left_out(facts: GroupFacts) -> list[tuple[str, str]]:
    return [(name, LEFT_OUT_REASONS[facts.left_out[name]]) for name in sorted(facts.left_out, key=order_naturally)]


def _spell_ungrouped(facts: GroupFacts) -> str:
    return f"{count(facts.n_without_group, 'answer')} without a value for {facts.by}"


def _spell_group(group: GroupSize) -> str:
    people = f"{count(group.n_people, 'person', 'people')}, " if group.n_people else ""
    return f"{group.name} ({people}{count(group.n_answers, 'answer')})"


def _describe_groups(facts: GroupFacts) -> str:
    sentences = [f"We compared groups by {facts.by}: {join_words([_spell_group(group) for group in facts.groups])}."]
    sentences += [f"We left out the group “{name}”, which had {why}." for name, why in _list_left_out(facts)]
    if facts.n_without_group:
        sentences.append(f"We left out {_spell_ungrouped(facts)}.")
    return " ".join(sentences)


def _describe_test(result: GroupsResult) -> Finding:
    facts = result.groups
    p_value, noise = facts.p_value, facts.noise
    name, title = "group-test", f"Do the groups by {facts.by} differ?"
    header = ["group", "n_people", "n_answers", "p_value"]
    rows = [[group.name, group.n_people, group.n_answers, p_value] for group in facts.groups]
    if facts.not_tested_because:
        reason = NO_TEST_REASONS[facts.not_tested_because].format(fewest=facts.fewest_people)
        return Finding(
            name=name,
            title=title,
            sentence=f"There is no test of the difference, because {reason}.",
            methods=f"{_describe_groups(facts)} We did not test the difference.",
            table=tabulate_rows(header, rows),
            plot=None,
        )
    assert p_value is not None
    assert noise is not None

    def plot(_: "Marks") -> "Plot":
        from tercet.figures.people import plot_permutations

        return plot_permutations(result.permutations.values, spell_p_value(p_value))

    rows = [[*row, accuracy, noise.p_value] for row, accuracy in zip(rows, noise.accuracies, strict=True)]
    return Finding(
        name=name,
        title=title,
        sentence=f"{_state_difference(p_value)} {_state_noise(facts, p_value, noise)}",
        hint="By convention, p < 0.05 counts as a difference. A larger p does not show that the groups are alike, and "
        "of twenty comparisons between groups that are alike, one falls below 0.05.",
        methods=f"{_describe_groups(facts)} {_describe_method(facts, p_value, noise)}",
        table=tabulate_rows([*header, "accuracy", "noise_p_value"], rows),
        plot=plot,
    )


def _state_difference(p_value: float) -> str:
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
        return f"No group is clearly noisier: {shares}."
    if p_value < 0.05:
        return f"Also, {shares}. That may come from noise, or from the difference itself."
    return f"They do differ in noise, such as guessing: {shares}."


def _describe_method(facts: GroupFacts, p_value: float, noise: Noise) -> str:
    permuted = "random teams of people" if facts.are_in_teams else "people"
    within = ", and within each person who was in several groups" if facts.n_in_several_groups else ""
    accuracies = join_words([f"{accuracy:.1%}" for accuracy in noise.accuracies])
    text = (
        f"We tested the difference by {facts.n_permutations:,} permutations of {permuted} between the "
        f"groups{within}. The statistic was the studentised agreement within groups in their residuals from a "
        f"cross-validated {facts.n_axes}-dimensional t-STE map of everyone, allowing for each group's level of "
        f"noise: {spell_p_value(p_value)}. That map predicted {accuracies} of the groups' answers "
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
        return plot_maps(replace(marks, numbered=movers), maps, titles, are_aligned=True)

    rows = [
        [names[item], group.name, *points[item].tolist(), float(shifts[item])]
        for item in order
        for group, points in zip(facts.groups, maps, strict=True)
        if not np.isnan(points[item, 0])
    ]
    return Finding(
        name="group-maps",
        title="Which items move?",
        sentence=f"The items that move most are {join_words([names[item] for item in movers])}: by "
        f"{shifts[movers[-1]]:.2f} to {shifts[movers[0]]:.2f} times the map's radius, where the typical item moves by "
        f"{np.nanmedian(shifts):.2f}.",
        hint=f"The maps are turned and resized to match. {warning}",
        methods=f"We fitted a 2-dimensional map to each group's single answers with {facts.method}, and aligned "
        "each to the map of all by Procrustes rotation at equal size.",
        table=tabulate_rows(["item", "group", "x1", "x2", "shift"], rows),
        plot=plot,
    )


def _describe_likeness(facts: GroupFacts) -> Finding:
    between = _spell_range([pair.correlation for pair in facts.likeness if _is_between(pair)])
    within = _spell_range([pair.correlation for pair in facts.likeness if not _is_between(pair)])
    spelt = f"{between} between groups, and {within} between two halves of one group"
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
        title="How alike are the groups' similarities?",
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
