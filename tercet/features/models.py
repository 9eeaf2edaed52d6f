"""Reading a model to compare with people: whatever gives features, or a square table."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from tercet.errors import Refusal
from tercet.features.sources import embed_named_texts, open_frame, read_features
from tercet.features.tables import FeatureTable, open_table
from tercet.files.names import IMAGE_ENDING
from tercet.item_features import Features
from tercet.item_models import SIMILARITIES, ItemModel
from tercet.progress import Report

DISTANCES = re.compile("dist|dissim|rdm", re.IGNORECASE)
SIMILAR = re.compile("(?<!dis)sim|rsm", re.IGNORECASE)


def check_similarity(similarity: str) -> None:
    if similarity not in SIMILARITIES:
        raise Refusal(f"There is no similarity {similarity!r}. Use {', '.join(SIMILARITIES)}.")


def read_model(source: Any, similarity: str, report: Report = lambda _: None) -> ItemModel:
    """From a path, a DataFrame or a mapping. A square table needs no `similarity`."""
    if isinstance(source, ItemModel):
        return source
    if not isinstance(source, str | PathLike):
        return read_model_table(open_frame(source), similarity, report)
    path = Path(source).expanduser()
    if not path.is_file() or path.suffix.lower() == ".zip" or IMAGE_ENDING.search(path.name):
        return convert_features(read_features(path, report), similarity)
    try:
        return read_model_table(FeatureTable(open_table(path)), similarity, report, (path,))
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from error


def read_model_table(
    table: FeatureTable, similarity: str, report: Report = lambda _: None, paths: tuple[Path, ...] = ()
) -> ItemModel:
    if not table.has_numbers:
        features = embed_named_texts(table.read_texts(), table.name, "", report)
        return ItemModel(features.items, features.values, similarity, table.name, features.model, paths)
    found, notes = table.read_numbers(), table.list_notes()
    names, values = list(found), np.array(list(found.values()))
    headings = table.list_headings()
    if arranged := _arrange_square(names, headings, values):
        if len(arranged[0]) < max(values.shape):
            spare = ", ".join(sorted(set(names) ^ set(headings))[:5])
            notes += (f"{table.name} is read as a square table, without names that it has only once: {spare}.",)
        names, square = arranged
        if not np.allclose(square, square.T):
            notes += (f"{table.name} is not symmetric, so each pair has the mean of its two cells.",)
        values, similarity = (square + square.T) / 2, _tell_direction(table, square)
    return ItemModel(np.array(names, dtype=object), values, similarity, table.name, "", paths, notes)


def convert_features(features: Features, similarity: str) -> ItemModel:
    return ItemModel(
        features.items, features.values, similarity, features.source, features.model, features.paths, features.notes
    )


def _arrange_square(names: list[str], headings: list[str], values: np.ndarray) -> tuple[list[str], np.ndarray] | None:
    """The items, and the table with its columns in the order of its rows, if both stand for them."""
    if set(headings) != set(names) and values.shape[0] == values.shape[1] >= 3 and np.allclose(values, values.T):
        return names, values
    columns = {heading: column for column, heading in enumerate(headings)}
    # A row or column of totals must not make it a table of features.
    rows = [row for row, name in enumerate(names) if name in columns]
    if len(rows) >= 3 and 2 * len(rows) > max(values.shape):
        shared = [names[row] for row in rows]
        square = values[np.ix_(rows, [columns[name] for name in shared])]
        # Numbered items may happen to have numbered features.
        looks_square = np.allclose(square, square.T) or (square.shape == values.shape and not np.ptp(square.diagonal()))
        if looks_square or not all(map(str.isdecimal, shared)):
            return shared, square
    return None


def _tell_direction(table: FeatureTable, square: np.ndarray) -> str:
    if (square.diagonal() > square.min(axis=1) + 1e-6 * np.ptp(square)).any():
        return "similarities"
    for clue in (table.corner, table.name):
        if bool(DISTANCES.search(clue)) != bool(SIMILAR.search(clue)):
            return "distances" if DISTANCES.search(clue) else "similarities"
    raise Refusal(
        f"In {table.name}, each item's smallest value is with itself. So it holds either distances, or similarities "
        "whose diagonal was cleared. Write “distance” or “similarity” in its top left cell, or in the file's name. "
        "For a DataFrame, that is the name of its index."
    )
