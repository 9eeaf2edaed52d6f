"""Which group each answer is in."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tercet.analyses.groups import BY_CONDITION, BY_SESSION, GroupParameters
from tercet.answers import Answers, cross
from tercet.errors import Refusal
from tercet.files.cells import MISSING, spell_value
from tercet.files.labels import read_label_numbers
from tercet.files.names import clean_name, order_naturally
from tercet.progress import Progress
from tercet.reading.other_columns import read_column

MAX_GROUPS = 20
# More different numbers than this are a quantity, such as age.
MAX_LEVELS = 8


def is_by_condition(answers: Answers, by: Any) -> bool:
    return answers.conditions is not None and _names_role(answers, by, "condition")


def is_by_session(answers: Answers, by: Any) -> bool:
    return answers.sessions is not None and _names_role(answers, by, "session")


def form_groups(
    answers: Answers, by: Any, progress: Progress, *, pool: bool = False
) -> tuple[Answers, GroupParameters]:
    """What the comparison of groups is run with. `by` and `pool` are as for `tercet.compare`."""
    if is_by_condition(answers, by):
        name, is_quantity = _name_column(answers, "condition"), len(answers.condition_names) > MAX_GROUPS
        values = np.array(answers.condition_names, dtype=object)[answers.conditions]
        return divide(answers if pool else _stratify_by_session(answers), name, values, is_quantity), GroupParameters(
            by=name
        )
    if is_by_session(answers, by):
        name, is_quantity = _name_column(answers, "session"), len(answers.session_names) > MAX_GROUPS
        values = np.array(answers.session_names, dtype=object)[answers.sessions]
        apart = answers if pool else stratify_by_condition(answers)
        return divide(apart, name, values, is_quantity, answers.session_names), GroupParameters(by=name)
    if isinstance(by, str | int):
        name = str(by)
        values = read_column(answers, name.strip(), progress)
    elif hasattr(by, "items") and answers.annotators is not None:
        name = str(getattr(by, "name", None) or "group")
        given = {spell_value(annotator): spell_value(group) for annotator, group in by.items()}
        of_annotators = np.array([given.get(annotator, "") for annotator in answers.annotator_names], dtype=object)
        values = of_annotators[answers.annotators]
    else:
        raise Refusal("`by` must name a column or, if the answers have annotators, give each annotator's group.")
    return divide(answers, name, values), GroupParameters(by=name)


def stratify_by_condition(answers: Answers) -> Answers:
    if len(answers.condition_names) < 2:
        return answers
    return replace(
        answers, strata=answers.conditions, stratum_names=answers.condition_names, stratified_by=BY_CONDITION
    )


def _stratify_by_session(answers: Answers) -> Answers:
    """Only if people did a condition again. Where each session had another condition, the pairs lie across sessions."""
    if answers.sessions is None or answers.conditions is None or answers.annotators is None:
        return answers
    if not replace(answers, annotators=cross(answers.annotators, answers.conditions)).count_returning(answers.sessions):
        return answers
    return replace(answers, strata=answers.sessions, stratum_names=answers.session_names, stratified_by=BY_SESSION)


def divide(
    answers: Answers, by: str, values: np.ndarray, is_quantity: bool | None = None, order: Sequence[str] = ()
) -> Answers:
    """Return the answers with their groups in place of their conditions, and -1 for those without a group.

    `values` has a text for each answer. A quantity is split at the median of the people's values.
    Groups that `order` names come in that order.
    """
    texts = sorted(set(values))
    positions = {text: position for position, text in enumerate(texts)}
    codes = np.array([positions[value] for value in values], dtype=int)
    spelt = ["" if text in MISSING or text == "<NA>" else clean_name(text) for text in texts]
    numbers = read_label_numbers(spelt)
    if is_quantity is None:
        is_quantity = len(set(numbers.values())) > MAX_LEVELS
    if numbers and is_quantity:
        of_text = np.array([numbers.get(text, np.nan) for text in spelt])
        people = np.arange(len(codes)) if answers.annotators is None else answers.annotators
        once_per_person = np.unique(cross(people, codes), return_index=True)[1]
        spelt = _split(of_text, of_text[codes[once_per_person]])
    else:
        # "Female" and "female" are one group, and so are 1 and 1.0.
        first: dict[object, str] = {}
        spelt = [first.setdefault(numbers.get(text, text.casefold()), text) for text in spelt]
    names = sorted(set(spelt) - {""}, key=lambda name: (name.startswith("over "), order_naturally(name)))
    names.sort(key=lambda name: order.index(name) if name in order else len(order))
    if not 2 <= len(names) <= MAX_GROUPS:
        raise Refusal(f"A comparison takes 2 to {MAX_GROUPS} groups, and “{by}” gives {len(names):,}.")
    groups = np.array([names.index(text) if text else -1 for text in spelt])
    return replace(answers, conditions=groups[codes], condition_names=tuple(names))


def _names_role(answers: Answers, by: Any, role: str) -> bool:
    return isinstance(by, str) and by.strip().casefold() in (role, _name_column(answers, role).casefold())


def _name_column(answers: Answers, role: str) -> str:
    return answers.source.columns.get(role, role) if answers.source else role


def _split(values: np.ndarray, sample: np.ndarray) -> list[str]:
    """At the value that gives the most even halves."""
    levels, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
    cut = levels[np.abs(counts.cumsum() - counts.sum() / 2).argmin()]
    return ["" if np.isnan(value) else f"{'up to' if value <= cut else 'over'} {cut:.10g}" for value in values]
