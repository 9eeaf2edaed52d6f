"""Fitting a table of triplets that came from a file, with a report of what was done."""

import warnings
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from crowd.analysis.methods import AUTO, METHODS, Method, Report, take_part
from crowd.errors import Refusal
from tercet.answers import Answers
from tercet.statistics.sizes import choose_sizes

MAX_MAPS = 10
# Their matrix, its picture and its file all grow with the square.
MAX_DISTANCE_ITEMS = 5_000
OWN_FLAGS = {"n_components": "--dimensions", "n_maps": "--maps", "random_state": "--seed"}
NOT_FOR_FILES = {"n_items", "callback", "init", "warm_start"}


@dataclass(frozen=True)
class TableFit:
    data: Answers
    model: Any
    report: dict[str, Any]


def fit_table(table: Answers, name: str, options: dict[str, Any], seed: int, progress: Report) -> TableFit:
    """`options` holds the estimator's parameters; the numbers of dimensions and of maps may be "auto"."""
    method = METHODS[name]
    parameters = _check_parameters(method, options, seed)
    answers = table
    data, not_used = _select_rows(answers, table, method)
    if name == "distances" and len(data.items) > MAX_DISTANCE_ITEMS:
        raise Refusal(f"Distance estimation takes at most {MAX_DISTANCE_ITEMS:,} items. Fit a map instead.")
    if parameters.get("n_components") == AUTO and "n_maps" in parameters:
        raise Refusal("--dimensions auto is for one map. With several, give a number; --maps can be auto.")
    start = 0.8 if AUTO in parameters.values() else 0
    try:
        choices = choose_sizes(answers, parameters, seed, take_part(progress, 0, start))
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            model = method.fit(data, parameters, take_part(progress, start, (1 + start) / 2))
        held_out = method.score_held_out(answers, parameters, seed, take_part(progress, (1 + start) / 2, 1))
    except ValueError as error:
        raise Refusal(f"{method.title} cannot be fitted: {error}.") from error
    notes = [*table.source.warnings, *(str(warning.message) for warning in caught if warning.category is UserWarning)]
    if method.reads_annotators and table.annotators is None:
        notes.append("The file has no annotator column, so all rows count as one person's.")
    report = {
        "version": version("tercet"),
        "method": name,
        "seed": seed,
        "parameters": parameters,
        **table.source.describe(),
        "n_items": len(table.items),
        "n_triplets": len(table.rows),
        "n_judgements": answers.total_judgements,
        "n_fitted": len(data.rows),
        "not_fitted": not_used,
        "unseen_items": sorted(set(table.items) - set(data.items)),
        "held_out": held_out,
        "choices": choices,
        "warnings": notes,
    }
    return TableFit(data, model, report)


def _check_parameters(method: Method, options: dict[str, Any], seed: int) -> dict[str, Any]:
    defaults = {name: value for name, value in method.list_defaults().items() if name not in NOT_FOR_FILES}
    for name in sorted(options.keys() - defaults.keys()):
        known = ", ".join(sorted(defaults.keys() - OWN_FLAGS.keys()))
        raise Refusal(f"{method.title} has no {OWN_FLAGS.get(name, f'parameter {name}')}. Its parameters are: {known}.")
    return defaults | ({"random_state": seed} if "random_state" in defaults else {}) | options


def _select_rows(data: Answers, table: Answers, method: Method) -> tuple[Answers, dict[str, list[int]]]:
    # Cleaned plain choices have a confidence only where they tie.
    if method.needs_confidence and not (data.confidence > 0.5).any() and np.isnan(data.confidence).any():
        raise Refusal(
            f"{method.title} needs to know how sure each answer was, and {table.source.name} gives no confidence. "
            "For plain choices, use --method tste, reliability, mvte or mixture."
        )
    if not data.is_decided.any():
        raise Refusal(f"Every row of {table.source.name} is a tie, at confidence 0.5.")
    is_usable = method.find_usable(data)
    reason = "has no confidence" if method.needs_confidence else "is a tie"
    not_used = {} if is_usable.all() else {reason: table.lines[~is_usable].tolist()}
    return data.select(is_usable).drop_unseen_items(), not_used
