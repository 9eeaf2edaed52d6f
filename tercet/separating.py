"""What `tercet.fit` needs for separate results: whose each answer is, and the items' physical values."""

from pathlib import Path
from typing import Any

import numpy as np

from tercet.analyses.separate_fits import BY_ANNOTATOR, Grouping, Levels
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.features.sources import list_paths, open_frame
from tercet.files.cells import MISSING
from tercet.files.levels import read_levels_from_label, read_levels_from_names
from tercet.files.names import order_naturally
from tercet.reading.item_tables import open_item_table
from tercet.reading.label_tables import read_labels
from tercet.reading.other_columns import read_column
from tercet.statistics.separate_fits import are_triads
from tercet.wording import list_some

OWN_HEADINGS = ("item", "level", "scale", "low", "high", "x1", "x2")


def find_grouping(answers: Answers, by: str | None) -> Grouping | None:
    """None stands for the annotators. A column that has a role goes by the role's name, or by its heading."""
    if by is None:
        return Grouping("", [""], np.zeros(len(answers), dtype=int))
    headings = answers.source.columns if answers.source else {}

    def means(role: str) -> bool:
        return by.strip().casefold() in (role, headings.get(role, role).casefold())

    if means(BY_ANNOTATOR):
        return None
    if means("condition") and answers.conditions is not None:
        return _group("condition", np.array(answers.condition_names, dtype=object)[answers.conditions])
    if means("session") and answers.sessions is not None:
        return _group("session", np.array(answers.session_names, dtype=object)[answers.sessions], answers.session_names)
    if by.strip() in OWN_HEADINGS:
        raise Refusal(f"The result has a column “{by}” of its own. Rename yours to fit by it.")
    return _group(by.strip(), read_column(answers, by.strip()))


def _group(by: str, values: np.ndarray, order: tuple[str, ...] = ()) -> Grouping:
    given = set(values) if by in ("condition", "session") else set(values) - MISSING
    names = [name for name in order or sorted(given, key=order_naturally) if name in given]
    if not names:
        raise Refusal(f"The column “{by}” is empty.")
    positions = {name: position for position, name in enumerate(names)}
    return Grouping(by, names, np.array([positions.get(value, -1) for value in values]))


def is_difference_design(answers: Answers) -> bool:
    """Whether the items' names are physical values, by which the queries are triads."""
    seen = answers.drop_unseen_items()
    try:
        return are_triads(seen, np.array(read_levels_from_names(seen.items.astype(str).tolist())))
    except Refusal:
        return False


def find_levels(answers: Answers, source: Any) -> tuple[Levels, tuple[Path, ...]]:
    """`source` is the `levels` of `tercet.fit`. Also return the files that were read."""
    names = answers.drop_unseen_items().items.tolist()
    if source is None:
        try:
            return Levels("", dict(zip(names, read_levels_from_names(names), strict=True))), ()
        except Refusal as refusal:
            raise Refusal(
                f"Difference scaling needs each item's physical value. {refusal}\n"
                "  Give a table with each item's name and value: --levels TABLE\n"
                "    In Python: levels={name: value, ...}"
            ) from None
    if hasattr(source, "items") and not hasattr(source, "columns"):
        heading = str(getattr(source, "name", None) or "Physical value")
        source = {name: {heading: value} for name, value in source.items()}
    paths = list_paths(source)
    if paths and not paths[0].is_file():
        raise Refusal(f"There is no table of levels at {paths[0]}.")
    table = open_item_table(paths[0], paths[0].name, names) if paths else open_frame(source, "levels", names)
    labels = read_labels(table, names)
    if len(labels.columns) != 1:
        raise Refusal(f"The table of levels needs one column beside the names, and it has {list_some(labels.columns)}.")
    [heading] = labels.columns
    values = [labels.by_item.get(item, {}).get(heading, "") for item in range(len(names))]
    return Levels(heading, dict(zip(names, read_levels_from_label(names, values, heading), strict=True))), paths
