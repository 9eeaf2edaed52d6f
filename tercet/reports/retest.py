"""Test-retest reliability, in words."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tercet.reports.findings import Finding, tabulate_rows
from tercet.tasks import Task
from tercet.wording import count

if TYPE_CHECKING:
    from tercet.figures.plots import Plot


def describe_retest(
    retest: np.ndarray, people: Sequence[str], conditions: Sequence[str], task: Task, *, has_sessions: bool
) -> Finding:
    """`retest` has a record for each person and condition, of which at least one is known."""
    cells = np.argwhere(retest["n_queries"] > 0).tolist()
    known, chance = retest[retest["n_queries"] > 0], 0 if task.n_values else task.chance
    measure, spell = _name_measure(task), partial(_spell, task)
    names = [people[person] + (f", {conditions[condition]}" if conditions else "") for person, condition in cells]
    between = "between sessions" if has_sessions else "between repeats of the same queries"

    def summarise(column: np.ndarray) -> str:
        own = column[column["n_queries"] > 0]
        if len(own) == 1:
            return f"{spell(own['value'][0])} (95% interval {spell(own['low'][0])} to {spell(own['high'][0])})"
        span = f"{spell(own['value'].min())} to {spell(own['value'].max())}"
        return f"{spell(float(np.median(own['value'])))} (the median of {len(own):,} annotators, from {span})"

    def plot(shown: Sequence[str]) -> "Plot":
        from tercet.figures.separate_fits import plot_retest

        return plot_retest(known, shown, f"Test-retest {measure}", chance)

    found = "; ".join(
        summarise(column) + (f" in “{conditions[number]}”" if conditions else "")
        for number, column in enumerate(retest.T)
        if column["n_queries"].any()
    )
    sentences = [f"Test-retest {measure} {between} is {found}. Guessing gives {spell(chance)}."]
    if n_doubtful := int((known["low"] <= chance).sum()):
        sentences.append(f"The interval reaches that for {n_doubtful:,} of {count(len(known), 'value')}.")
    if n_without := int((~retest["n_queries"].any(axis=1)).sum()):
        sentences.append(f"For {count(n_without, 'annotator')}, too few queries were repeated to tell.")

    header = ["annotator", *(["condition"] if conditions else []), "n_queries", measure, "low", "high", "chance"]
    rows = [
        [people[person], *conditions[condition : condition + 1], *record, chance]
        for (person, condition), record in zip(cells, known.tolist(), strict=True)
    ]
    change = ", or that their view changed between the sessions" if has_sessions else ""
    return Finding(
        name="retest",
        title="Test-retest reliability",
        sentence=" ".join(sentences),
        hint=f"It says how well people agree with their own answers to the same queries. A value near {spell(chance)} "
        f"means that someone guessed or found the queries hard{change}.",
        methods=f"Test-retest reliability {between} was {_define(task)}. It was {found}, against {spell(chance)} by "
        "chance.",
        table=tabulate_rows(header, rows),
        plot=lambda _: plot(names),
        anonymous_plot=lambda _: plot(()),
    )


def state_retest(known: np.ndarray, task: Task) -> str:
    median, chance = float(np.median(known["value"])), _spell(task, 0 if task.n_values else task.chance)
    return f"The typical test-retest {_name_measure(task)} is {_spell(task, median)}, where guessing gives {chance}."


def _name_measure(task: Task) -> str:
    return "correlation" if task.n_values else "agreement"


def _spell(task: Task, value: float) -> str:
    return f"{value:z.2f}" if task.n_values else f"{value:.0%}"


def _define(task: Task) -> str:
    if task.n_values:
        values = "ratings of the same pairs" if task.scales_by_person else "distances in arrangements of the same items"
        return f"Pearson's correlation between a person's {values}, with Fisher's interval"
    same = "made the same choice, ties aside"
    if not task.picks_one:
        same = "put two options in the same order, where both told them apart"
    return (
        f"the share of pairs of a person's answers to one query that {same}, with Wilson's interval at the effective "
        "number of queries"
    )
