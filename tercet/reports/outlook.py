"""What a planned study can expect, in words."""

from tercet.designs import Design
from tercet.statistics import power
from tercet.statistics.outlook import COVERAGE, Band, Evidence, load_curves
from tercet.statistics.power import Change, Comparison
from tercet.tasks import Task
from tercet.wording import count, join_words, spell_chance, spell_number, spell_share

# Fewer data sets cannot show how much studies of one task differ.
ENOUGH_SETS = 3
LEAST_GAIN = 0.005


def spell_range(low: float, high: float) -> str:
    """An estimate never promises 100%."""
    first, last = (min(99, round(100 * end)) for end in (low, high))
    return f"about {last}%" if first == last else f"{first} to {last}%"


def describe_accuracy(task: Task, planned: Band) -> str:
    what = "comparisons" if task.scoring else "answers"
    return (
        f"Expect the map to predict {spell_range(planned.low, planned.high)} of the {what} that it has not seen. "
        f"Guessing gets {spell_chance(task.chance)}."
    )


def describe_returns(half: Band, planned: Band, double: Band) -> str:
    def spell(step: float) -> str:
        return "almost nothing" if step < LEAST_GAIN else f"about {count(max(1, round(100 * step)), 'point')}"

    return (
        f"Half as many answers would lose {spell(planned.middle - half.middle)}, "
        f"and twice as many would add {spell(double.middle - planned.middle)}."
    )


def name_source(pilot: Evidence | None) -> str:
    if pilot is None:
        return "public_data"
    return "pilot_agreement" if pilot.size is None else "pilot_map"


def describe_source(pilot: Evidence | None, *, has_pilots: bool) -> str:
    sets = f"{len(load_curves())} public data sets"
    meaning = f"It is meant to hold {round(10 * COVERAGE)} studies in 10."
    if pilot and pilot.size is None:
        return f"The range comes from how well people agreed in your pilot, and its shape from {sets}. {meaning}"
    if pilot:
        return f"The range comes from the accuracy of your pilot's map, and its shape from {sets}. {meaning}"
    advice = "It is wide because people agree more about some items than about others. A pilot can narrow it."
    if has_pilots:
        advice = "Your pilot does not narrow it: it has too few answers, or other items, wording or task."
    return f"The range comes from {sets}. {meaning} {advice}"


def list_doubts(task: Task, n_items: int, design: Design, *, uses_features: bool) -> list[str]:
    """Where the public data sets say little about this study."""
    curves, doubts = load_curves(), []
    reached = [spell_share(curve.accuracies[-1]) for curve in curves if curve.task == task.name]
    if task.has_confidence:
        doubts.append("No public data set used a slider. The range is for plain choices, which may need more answers.")
    elif len(reached) < ENOUGH_SETS:
        few = "None of the data sets used this task."
        if reached:
            few = (
                f"Only {spell_number(len(reached))} of the data sets used this task, and reached {join_words(reached)}."
            )
        doubts.append(f"{few} So the range rests on other tasks, and is a rough guide.")
    fewest, most = min(curve.n_items for curve in curves), max(curve.n_items for curve in curves)
    if not fewest <= n_items <= most:
        doubts.append(f"The data sets have {fewest} to {most} items, so with {n_items:,} the range is less sure.")
    if not design.takes_number:
        doubts.append("The range is for random queries. Others may do worse, or be easier to predict.")
    elif design.adapts or uses_features:
        doubts.append("The range does not allow for adaptive queries or features, which may need fewer answers.")
    return doubts


def credit_data_sets() -> str:
    return f"The data sets were collected by {'; '.join(dict.fromkeys(one.collected_by for one in load_curves()))}."


def describe_power(plan: Comparison, change: Change, between: str) -> tuple[str, str]:
    """The verdict, and what it would take. `between` is "conditions" or "sessions"."""
    who = "who do both" if plan.is_paired else "in each"
    people = f"{count(plan.n_people, 'kept annotator')} {who}"
    if plan.n_people < plan.least_people:
        verdict = f"Two {between} cannot be tested with {people}."
        return verdict, f"The test needs at least {plan.least_people} kept annotators {who}."
    found = spell_range(*power.estimate_power(plan, change))
    verdict = f"Between two {between}, with {people}, the test would find this change in {found} of studies."
    aim = f"The usual aim is {spell_share(power.USUAL_POWER)}."
    clear, noisy = power.count_people_needed(plan, change)
    if clear is None:
        return verdict, f"{aim} Even {power.MOST_PEOPLE:,} kept annotators {who} would not reach it."
    if clear == noisy:
        return verdict, f"{aim} It takes about {clear:,} of them."
    most = f"about {noisy:,}" if noisy else f"over {power.MOST_PEOPLE:,}"
    needs = [f"about {clear:,} of them if they agree well", f"{most} if they are noisy"]
    return verdict, f"{aim} It takes {join_words(needs)}."


def describe_power_source(n_items: int, design: Design) -> str:
    text = (
        f"This comes from Tercet's test at p < {power.LEVEL}, run on simulated annotators: noisy ones for the "
        "low end, and ones who agree well for the high end. "
        "It is for two maps of random queries, compared alone, with nobody dropping out. "
        "If the items form clear clusters, a move within a cluster can be far harder to find than this says."
    )
    if design.adapts:
        text += " The test reads only the answers to random queries, which are a small part of an adaptive study."
    if n_items > power.MOST_ITEMS_TRIED:
        text += f" The simulated studies had at most {power.MOST_ITEMS_TRIED} items, so with more it is less sure."
    return text
