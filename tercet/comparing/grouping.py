"""Which group each answer is in."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.files.cells import MISSING, spell_value
from tercet.files.labels import read_label_numbers
from tercet.files.names import clean_name, order_naturally
from tercet.reading.other_columns import read_column

MAX_GROUPS = 20
# More different numbers than this are a quantity, such as age.
MAX_LEVELS = 8


@dataclass(frozen=True)
class Groups:
    by: str
    names: list[str]
    # Each answer's position in `names`, or -1.
    numbers: np.ndarray

    def describe(self, answers: Answers) -> dict[str, Any]:
        return {"by": self.by, "n_without_group": answers.select(self.numbers < 0).total_judgements}


def is_by_condition(answers: Answers, by: Any) -> bool:
    names = ("condition", _name_conditions(answers).casefold())
    return answers.conditions is not None and isinstance(by, str) and by.strip().casefold() in names


def find_groups(answers: Answers, by: Any) -> Groups:
    if isinstance(by, Groups):
        return by
    if isinstance(by, str | int):
        if is_by_condition(answers, by):
            values = np.array(answers.condition_names, dtype=object)[answers.conditions]
            is_quantity = len(answers.condition_names) > MAX_GROUPS
            return divide(answers, _name_conditions(answers), values, is_quantity=is_quantity)
        return divide(answers, str(by), read_column(answers, str(by).strip()))
    if not hasattr(by, "items") or answers.annotators is None:
        raise Refusal("`by` must name a column or, if the answers have annotators, give each annotator's group.")
    given: Mapping[str, str] = {spell_value(name): spell_value(group) for name, group in by.items()}
    values = np.array([given.get(name, "") for name in answers.annotator_names], dtype=object)[answers.annotators]
    return divide(answers, str(getattr(by, "name", None) or "group"), values)


def divide(answers: Answers, by: str, values: np.ndarray, is_quantity: bool | None = None) -> Groups:
    """`values` has a text for each answer. A quantity is split at the median of the people's values."""
    texts, codes = np.unique(values, return_inverse=True)
    spelt = ["" if text in MISSING or text == "<NA>" else clean_name(text) for text in texts]
    numbers = read_label_numbers(spelt)
    if numbers and (len(set(numbers.values())) > MAX_LEVELS if is_quantity is None else is_quantity):
        of_text = np.array([numbers.get(text, np.nan) for text in spelt])
        people = np.arange(len(codes)) if answers.annotators is None else answers.annotators
        spelt = _split(of_text, of_text[np.unique(np.column_stack([people, codes]), axis=0)[:, 1]])
    else:
        # "Female" and "female" are one group, and so are 1 and 1.0.
        first: dict[object, str] = {}
        spelt = [first.setdefault(numbers.get(text, text.casefold()), text) for text in spelt]
    names = sorted(set(spelt) - {""}, key=lambda name: (name.startswith("over "), order_naturally(name)))
    if not 2 <= len(names) <= MAX_GROUPS:
        raise Refusal(f"A comparison takes 2 to {MAX_GROUPS} groups, and “{by}” gives {len(names):,}.")
    return Groups(by, names, np.array([names.index(text) if text else -1 for text in spelt])[codes])


def _name_conditions(answers: Answers) -> str:
    return answers.source.columns.get("condition", "condition") if answers.source else "condition"


def _split(values: np.ndarray, sample: np.ndarray) -> list[str]:
    """At the value that gives the most even halves."""
    levels, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
    cut = levels[np.abs(counts.cumsum() - counts.sum() / 2).argmin()]
    return ["" if np.isnan(value) else f"{'up to' if value <= cut else 'over'} {cut:.10g}" for value in values]
