"""Groups against each other, from the entry `groups` of a comparison's report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import nan
from typing import TYPE_CHECKING, Any

import numpy as np

from tercet.reports.findings import Finding, tabulate_rows
from tercet.wording import count, join_words, spell_p_value

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot

Facts = Mapping[str, Any]
Arrays = Mapping[str, np.ndarray]

N_MOVERS = 5
MAX_BARS = 30


def describe_groups(facts: Facts, arrays: Arrays, names: Sequence[str]) -> Iterator[Finding]:
    yield _describe_test(facts, arrays)
    yield _describe_maps(facts, arrays, names)
    yield _describe_likeness(facts)


def list_group_cautions(facts: Facts) -> Iterator[str]:
    yield from (f"The group “{name}” is left out, since it has {why}." for name, why in facts["left_out"].items())
    if facts["n_without_group"]:
        yield f"Left out {count(facts['n_without_group'], 'answer')} without a value for {facts['by']}."


def _title(group: Facts) -> str:
    people = f"{count(group['n_people'], 'person', 'people')}, " if group["n_people"] else ""
    return f"{group['name']} ({people}{count(group['n_answers'], 'answer')})"


def _describe_test(facts: Facts, arrays: Arrays) -> Finding:
    groups, noise = facts["groups"], facts.get("noise")
    # A stored test that did not allow for noise may be wrong, so its p-value is given in the table alone.
    p_value = facts["p_value"] if noise else None
    methods = f"We compared groups by {facts['by']}: {join_words([_title(group) for group in groups])}."
    methods = " ".join([methods, *_describe_left_out(facts)])
    if p_value is None:
        reason = facts["not_tested_because"] or "this comparison did not allow for differences in noise. Run it again"
        sentence, hint = f"There is no test of the difference, because {reason}.", ""
        methods += " We did not test the difference."
    else:
        sentence = f"{_state_difference(p_value)} {_state_noise(facts)}"
        hint = (
            "By convention, p < 0.05 counts as a difference. A larger p does not show that the groups are alike, and "
            "of twenty comparisons between groups that are alike, one falls below 0.05."
        )
        methods += f" {_describe_method(facts)}"

    def plot(_: "Marks") -> "Plot":
        from tercet.figures.people import plot_permutations

        return plot_permutations(arrays["permutations"], spell_p_value(facts["p_value"]))

    header = ["group", "n_people", "n_answers", "p_value"]
    rows = [[group["name"], group["n_people"], group["n_answers"], facts["p_value"]] for group in groups]
    if noise:
        header += ["accuracy", "noise_p_value"]
        rows = [[*row, accuracy, noise["p_value"]] for row, accuracy in zip(rows, noise["accuracies"], strict=True)]
    return Finding(
        name="group-test",
        title=f"Do the groups by {facts['by']} differ?",
        sentence=sentence,
        hint=hint,
        methods=methods,
        table=tabulate_rows(header, rows),
        plot=None if p_value is None else plot,
    )


def _describe_left_out(facts: Facts) -> Iterator[str]:
    for name, why in facts["left_out"].items():
        yield f"We left out the group “{name}”, which had {why}."
    if facts["n_without_group"]:
        yield f"We left out {count(facts['n_without_group'], 'answer')} without a value for {facts['by']}."


def _state_difference(p_value: float) -> str:
    if p_value < 0.05:
        return f"The groups see the items differently, in a way that noise does not explain ({spell_p_value(p_value)})."
    return f"There is no clear sign that the groups see the items differently ({spell_p_value(p_value)})."


def _state_noise(facts: Facts) -> str:
    noise = facts["noise"]
    ranked = sorted(zip(noise["accuracies"], (group["name"] for group in facts["groups"]), strict=True))
    (low, lowest), (high, highest) = ranked[0], ranked[-1]
    shares = (
        f"a map of everyone predicts {low:.0%} of the answers of “{lowest}”, and {high:.0%} of those of “{highest}” "
        f"({spell_p_value(noise['p_value'])})"
    )
    if noise["p_value"] >= 0.05:
        return f"No group is clearly noisier: {shares}."
    if facts["p_value"] < 0.05:
        return f"Also, {shares}. That may come from noise, or from the difference itself."
    return f"They do differ in noise, such as guessing: {shares}."


def _describe_method(facts: Facts) -> str:
    permuted = "random teams of people" if facts["are_in_teams"] else "people"
    within = ", and within each person who was in several groups" if facts["n_in_several_groups"] else ""
    accuracies = join_words([f"{accuracy:.1%}" for accuracy in facts["noise"]["accuracies"]])
    text = (
        f"We tested the difference by {facts['n_permutations']:,} permutations of {permuted} between the "
        f"groups{within}. The statistic was the studentised agreement within groups in their residuals from a "
        f"cross-validated {facts['n_axes']}-dimensional t-STE map of everyone, allowing for each group's level of "
        f"noise: {spell_p_value(facts['p_value'])}. That map predicted {accuracies} of the groups' answers "
        f"(Welch's statistic under the same permutations: {spell_p_value(facts['noise']['p_value'])}). "
        f"The tests read {count(facts['n_tested_answers'], 'answer')}"
    )
    if facts["has_different_queries"]:
        return f"{text}: one for each set of three items in each group, since the groups were asked different queries."
    if facts["n_tested_answers"] < sum(group["n_answers"] for group in facts["groups"]):
        return f"{text}, without ties, adaptive queries, or items that a group never saw."
    return f"{text}."


def _describe_maps(facts: Facts, arrays: Arrays, names: Sequence[str]) -> Finding:
    maps, shifts = arrays["group_maps"], arrays["shifts"]
    order = np.argsort(-shifts, kind="stable").tolist()
    movers = order[: min(N_MOVERS, int((~np.isnan(shifts)).sum()) // 2)]
    is_real = "noise" in facts and facts["p_value"] < 0.05

    def plot(marks: "Marks") -> "Plot":
        from tercet.figures.maps import plot_maps

        titles = [f"{facts['by']}: {_title(group)}" for group in facts["groups"]]
        return plot_maps(replace(marks, numbered=movers), maps, titles, are_aligned=True)

    rows = [
        [names[item], group["name"], *points[item].tolist(), float(shifts[item])]
        for item in order
        for group, points in zip(facts["groups"], maps, strict=True)
        if not np.isnan(points[item, 0])
    ]
    return Finding(
        name="group-maps",
        title="Which items move?",
        sentence=f"The items that move most are {join_words([names[item] for item in movers])}: by "
        f"{shifts[movers[-1]]:.2f} to {shifts[movers[0]]:.2f} times the map's radius, where the typical item moves by "
        f"{np.nanmedian(shifts):.2f}.",
        hint="The maps are turned and resized to match. "
        + (
            "Some of each move is noise, so take single items as leads." if is_real else "These moves may all be noise."
        ),
        methods=f"We fitted a 2-dimensional map to each group's single answers with {facts['method']}, and aligned "
        "each to the map of all by Procrustes rotation at equal size.",
        table=tabulate_rows(["item", "group", "x1", "x2", "shift"], rows),
        plot=plot,
    )


def _describe_likeness(facts: Facts) -> Finding:
    likeness = facts["likeness"]
    is_between = [len(set(one["groups"])) > 1 for one in likeness]
    within, between = (
        [one["correlation"] for one, mark in zip(likeness, is_between, strict=True) if mark == kind]
        for kind in (False, True)
    )
    spelt = f"{_spell_range(between)} between groups, and {_spell_range(within)} between two halves of one group"
    is_known = any(value is not None for value in within + between)

    def plot(_: "Marks") -> "Plot":
        from tercet.figures.bars import Bars, plot_bars

        shown = likeness[:MAX_BARS]
        names = [
            join_words(one["groups"]) if mark else f"Within {one['groups'][0]}"
            for one, mark in zip(shown, is_between, strict=False)
        ]
        values = [nan if one["correlation"] is None else one["correlation"] for one in shown]
        title = "Maps of half a group each" + f", the first {MAX_BARS} pairs" * (len(likeness) > MAX_BARS)
        return plot_bars(Bars(title, "Rank correlation of distances", names, values, limits=(0, 1), hatched=is_between))

    return Finding(
        name="group-likeness",
        title="How alike are the groups' similarities?",
        sentence=f"The correlation of the similarities is {spelt}."
        if is_known
        else "Half a group has too few answers for a map, so there is nothing to correlate.",
        hint="Groups that see the items alike agree about as well as the halves of one group, whose value shows what "
        "noise allows. A smaller group agrees less, with itself and with others.",
        methods=is_known
        * (
            f"Spearman's correlation between the distances in {facts['n_axes']}-dimensional maps of half a group each "
            f"was {spelt}, on average over three random splits."
        ),
        table=tabulate_rows(
            ["group", "other", "correlation"], [[*one["groups"], one["correlation"]] for one in likeness]
        ),
        plot=plot if is_known else None,
    )


def _spell_range(values: Sequence[float | None]) -> str:
    known = sorted(value for value in values if value is not None)
    return " to ".join(dict.fromkeys(f"{value:z.2f}" for value in known[:1] + known[-1:])) or "unknown"
