"""Reading a model to compare with people: whatever gives features, a number for each pair of items, or answers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.features.model_answers import holds_answers, read_model_answers
from tercet.features.sources import embed_source, list_paths, open_source
from tercet.features.squares import convert_square, find_square, read_pairs
from tercet.features.tables import arrange_features, has_numbers, read_table_numbers
from tercet.item_features import Features
from tercet.item_models import CHOICES, ItemModel, Model
from tercet.progress import Progress
from tercet.reading.item_tables import ItemTable
from tercet.tasks import Task


def check_similarity(similarity: str) -> None:
    if similarity not in CHOICES:
        raise Refusal(f"There is no similarity {similarity!r}. Use {', '.join(CHOICES)}.")


def read_model(source: Any, similarity: str, names: Sequence[str], task: Task, progress: Progress) -> Model:
    """From a path, a DataFrame, a mapping or `Answers`. `names` are the judged items.

    Only features need a `similarity`, and only answers the people's `task`.
    """
    if isinstance(source, Answers):
        return read_model_answers(source, task, progress)
    with open_source(source, names) as opened:
        if isinstance(opened, ItemTable) and holds_answers(opened):
            return read_model_answers(source, task, progress)
        model = read_model_numbers(opened, similarity) if isinstance(opened, ItemTable) else None
        model = model or convert_features(embed_source(opened, "", progress), similarity)
    return replace(model, paths=list_paths(source))


def read_model_numbers(table: ItemTable, similarity: str) -> ItemModel | None:
    """None for a table without numbers, which may hold texts."""
    if not has_numbers(table):
        return None
    if square := read_pairs(table):
        return convert_square(square, table.name)
    numbers = read_table_numbers(table)
    if square := find_square(numbers):
        return convert_square(square, table.name)
    return convert_features(arrange_features(numbers), similarity)


def convert_features(features: Features, similarity: str) -> ItemModel:
    return ItemModel(
        features.items,
        features.values,
        similarity,
        source=features.source,
        network=features.model,
        paths=features.paths,
        notes=features.notes,
        columns=features.columns,
    )
