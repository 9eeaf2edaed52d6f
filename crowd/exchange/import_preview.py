"""What a researcher is told about files of answers, before and after importing them."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from crowd.errors import Refusal
from crowd.exchange.example_answers import describe_examples
from crowd.exchange.imports import UNNAMED, ImportPlan, list_kept_sessions, name_conditions, suggest_conditions
from tercet.answers import Answers
from tercet.catalogue import NUMBERED_ROLES
from tercet.comparing.grouping import MAX_GROUPS
from tercet.reading import ROLES, Options, Suggestion
from tercet.reading.first_rows import FirstRows, read_first_rows
from tercet.reading.order_columns import GRIDS
from tercet.tasks import TASKS
from tercet.tasks.grid import MAX_OPTIONS
from tercet.wording import join_words

N_SHOWN = 10
N_FIRST_ROWS = 5
MAX_SHOWN_CHARACTERS = 200


def describe_plan(plan: ImportPlan, files: Sequence[tuple[Path, str]]) -> dict[str, Any]:
    table, source = plan.table, plan.table.source
    assert source
    assert table.lines is not None
    bare = [name for name, image in zip(table.items, plan.images, strict=True) if image is None]
    first_lines = source.name_lines(table.lines[:N_FIRST_ROWS])
    # Below its first line, a note has its suggestions as flags.
    notes = [note.partition("\n")[0] for note in source.notes]
    suggestions = list(source.suggestions)
    if len(table.condition_names) > 1:
        suggestions += suggest_conditions(table)
    return {
        "source": source.name,
        "task": table.task.name,
        "noun": table.task.noun,
        "columns": source.columns,
        "options": source.options.to_fields(),
        "command": _write_command(table, [name for _, name in files]),
        "n_items": len(table.items),
        "n_triplets": source.n_usable_rows,
        "n_annotators": len(table.annotator_names),
        "n_with_confidence": int((~np.isnan(table.confidence)).sum()) if table.has_confidence else 0,
        "n_without_image": len(bare),
        "without_image": bare[:N_SHOWN],
        "n_spare_images": len(plan.spare_images),
        "left_out": [
            {"reason": reason, "count": len(lines), "lines": source.name_lines(lines[:N_SHOWN])}
            for reason, lines in source.left_out.items()
        ],
        "warnings": source.warnings + [f"{one}, so it gets none of them." for one in plan.ambiguities[:N_SHOWN]],
        "notes": notes + _describe_storing(plan),
        "suggestions": describe_suggestions(suggestions),
        "examples": [
            {
                "line": line,
                "names": list(dict.fromkeys(table.items[row])),
                "confidence": None if np.isnan(sure) else float(sure),
            }
            for line, row, sure in zip(first_lines, table.rows, table.confidence, strict=False)
        ],
        "in_words": describe_examples(table, plan.images),
    }


def describe_first_rows(files: Sequence[tuple[Path, str]], options: Options) -> dict[str, Any]:
    """What the page needs to offer the reading options, if the files hold a table at all."""
    try:
        table = read_first_rows(files, options)
    except Refusal:
        return {}
    rows = [[cell[:MAX_SHOWN_CHARACTERS] for cell in row] for row in table.rows]
    tasks = {name: name.replace("_", " ").capitalize() for name in TASKS}
    return {
        "table": asdict(table) | {"rows": rows},
        "choices": {"roles": ROLES | _list_numbered_roles(table, options), "tasks": tasks},
    }


def _list_numbered_roles(table: FirstRows, options: Options) -> dict[str, str]:
    """Such as option3. They would swamp the list of roles for any other table."""
    if not (options.task in GRIDS or "option1" in table.roles or "choice1" in table.roles):
        return {}
    numbers = range(1, min(len(table.headings), MAX_OPTIONS + 1))
    return {f"{stem}{number}": f"{stem.capitalize()} {number}" for stem in NUMBERED_ROLES for number in numbers}


def describe_suggestions(suggestions: Sequence[Suggestion]) -> list[dict[str, Any]]:
    return [{"meaning": one.meaning, "options": one.options.to_fields()} for one in suggestions]


def _describe_storing(plan: ImportPlan) -> list[str]:
    """Notes on how a study keeps the answers."""
    table, notes = plan.table, []
    if (table.weights != 1).any():
        notes.append(f"Answers are imported with weights, which add up to {table.weights.sum():,.10g}.")
    if table.is_random is not None:
        notes.append(f"Accuracy will be measured on the {table.is_random.sum():,} answers to random queries.")
    if len(names := name_conditions(table)) > 1:
        notes.append(f"This study keeps the conditions apart, and gives each its own map: {join_words(names)}.")
    if sessions := [table.session_names[at] or UNNAMED for at in list_kept_sessions(table)]:
        notes.append(f"The map takes the sessions together, and they are also compared: {join_words(sessions)}.")
    elif table.sessions is not None:
        notes.append(f"The sessions are taken together. A study can compare 2 to {MAX_GROUPS} that have short names.")
    if plan.columns:
        notes.append(f"Kept with each annotator, for comparing groups: {join_words(list(plan.columns))}.")
    return notes


def _write_command(table: Answers, names: Sequence[str]) -> str:
    """A command fits one condition, so it takes the first."""
    assert table.source
    options = table.source.options
    if len(table.condition_names) > 1:
        options = options.add(where={options.columns.get("condition", "condition"): table.condition_names[:1]})
    paths = shlex.join(f"./{name}" if name.startswith("-") else name for name in names)
    return " ".join(filter(None, ["tercet fit", paths, options.to_flags(), "--out results"]))
