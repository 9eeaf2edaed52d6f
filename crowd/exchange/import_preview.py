"""What a researcher is told about files of answers, before and after importing them."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from crowd.errors import Refusal
from crowd.exchange.example_answers import describe_examples
from crowd.exchange.imports import ImportPlan, name_conditions
from crowd.models.conditions import MAX_CONDITION_LENGTH, MAX_CONDITIONS
from tercet.answers import Answers
from tercet.reading import ROLES, Suggestion, peek
from tercet.source import Source
from tercet.tasks import TASKS
from tercet.wording import join_words

N_SHOWN = 10
N_FIRST_ROWS = 5
MAX_SHOWN_CHARACTERS = 200
ADAPTIVE_ROWS = (
    "Some rows were chosen adaptively. An imported study tests its maps on those close calls too, so its accuracy "
    "will look lower than that of the original study, or of tercet fit."
)
TOO_MANY_CONDITIONS = (
    f"The conditions are not kept: a study has at most {MAX_CONDITIONS}, with names of up to {MAX_CONDITION_LENGTH} "
    "characters. All answers are imported together."
)


def describe_plan(plan: ImportPlan, files: Sequence[tuple[Path, str]]) -> dict[str, Any]:
    table, source = plan.table, plan.table.source
    assert source
    assert table.lines is not None
    bare = [name for name, image in zip(table.items, plan.images, strict=True) if image is None]
    first_lines = source.name_lines(table.lines[:N_FIRST_ROWS])
    warnings, notes = _describe_storing(table)
    if plan.columns:
        notes.append(f"Kept with each annotator, for comparing groups: {join_words(list(plan.columns))}.")
    return {
        "source": source.name,
        "task": table.task.name,
        "noun": table.task.noun,
        "columns": source.columns,
        "options": source.options.to_fields(),
        "command": _write_command(source, [name for _, name in files]),
        "n_items": len(table.items),
        "n_triplets": source.n_usable_rows,
        "n_annotators": len(table.annotator_names),
        "n_with_confidence": int((~np.isnan(table.confidence)).sum()),
        "n_without_image": len(bare),
        "without_image": bare[:N_SHOWN],
        "n_spare_images": len(plan.spare_images),
        "left_out": [
            {"reason": reason, "count": len(lines), "lines": source.name_lines(lines[:N_SHOWN])}
            for reason, lines in source.left_out.items()
        ],
        "warnings": source.warnings + warnings,
        "notes": source.notes + notes,
        "suggestions": describe_suggestions(source.suggestions),
        "examples": [
            {"line": line, "names": table.items[row].tolist(), "confidence": None if np.isnan(sure) else float(sure)}
            for line, row, sure in zip(first_lines, table.rows, table.confidence, strict=False)
        ],
        "in_words": describe_examples(table, plan.images),
    }


def describe_first_rows(files: Sequence[tuple[Path, str]]) -> dict[str, Any]:
    """What the page needs to offer the reading options, if the files hold a table at all."""
    try:
        table = peek(files)
    except Refusal:
        return {}
    rows = [[cell[:MAX_SHOWN_CHARACTERS] for cell in row] for row in table.rows[:N_FIRST_ROWS]]
    tasks = {name: name.replace("_", " ").capitalize() for name in TASKS}
    return {"table": asdict(table) | {"rows": rows}, "choices": {"roles": ROLES, "tasks": tasks}}


def describe_suggestions(suggestions: Sequence[Suggestion]) -> list[dict[str, Any]]:
    """`text` is the suggestion's line in the message that offers it."""
    return [{"meaning": one.meaning, "options": one.options.to_fields(), "text": str(one)} for one in suggestions]


def _describe_storing(table: Answers) -> tuple[list[str], list[str]]:
    """The warnings and notes about how a study keeps the answers."""
    warnings, notes = [ADAPTIVE_ROWS] * (table.is_random is not None), []
    if (table.weights != 1).any():
        notes.append(f"Answers are imported with weights, which add up to {table.weights.sum():,.10g}.")
    if len(names := name_conditions(table)) > 1:
        notes.append(f"This study keeps the conditions apart, and gives each its own map: {join_words(names)}.")
    elif table.condition_names and not names:
        warnings.append(TOO_MANY_CONDITIONS)
    return warnings, notes


def _write_command(source: Source, names: Sequence[str]) -> str:
    paths = shlex.join(f"./{name}" if name.startswith("-") else name for name in names)
    return " ".join(filter(None, ["tercet fit", paths, source.options.to_flags(), "--method tste --out results"]))
