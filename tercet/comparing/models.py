"""Reading models, and matching their items with those of the answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.features.matching import check_ambiguity, match_names
from tercet.features.models import check_similarity, read_model
from tercet.item_models import AUTO, ItemModel
from tercet.progress import Progress, divide_progress
from tercet.reading.set_aside import include_set_aside

MAX_MODELS = 20
MAX_NAME_LENGTH = 60


def read_models(
    sources: Mapping[str, Any], similarity: str | Mapping[str, str], items: Sequence[str], progress: Progress
) -> dict[str, ItemModel]:
    if not isinstance(sources, Mapping):
        raise Refusal('Give the models by name, such as models={"dino": features}.')
    if len(sources) > MAX_MODELS:
        raise Refusal(f"At most {MAX_MODELS} models can be compared at once.")
    chosen = similarity if isinstance(similarity, Mapping) else dict.fromkeys(sources, similarity)
    kinds = {**dict.fromkeys(sources, AUTO), **chosen}
    for name, kind in kinds.items():
        check_similarity(kind)
        if name not in sources:
            raise Refusal(f"A similarity is given for {name!r}, which is not among the models.")
        if not (isinstance(name, str) and 0 < len(name.strip()) <= MAX_NAME_LENGTH):
            raise Refusal(f"A model's name must be a text of 1 to {MAX_NAME_LENGTH} characters.")
    steps = divide_progress(progress, [1] * len(sources)) if sources else []
    return {
        name: read_model(sources[name], kinds[name], items, step) for name, step in zip(sources, steps, strict=True)
    }


def find_rows(items: list[str], names: list[str], source: str) -> np.ndarray:
    """Each item's position among a model's names, or -1."""
    rows = np.array([-1 if row is None else row for row in match_names(items, names)])
    check_ambiguity(items, names, rows < 0, source)
    if (rows < 0).all():
        raise Refusal(
            f"No name in {source} matches an item. It has names such as “{names[0]}”, and the answers have names such "
            f"as “{items[0]}”. Each row must start with its item's name."
        )
    return rows


def attach_models(answers: Answers, models: Mapping[str, ItemModel]) -> Answers:
    """What the comparison of models is run on. Each model keeps only the answers' items, under the answers' names."""
    # No map is fitted to shared queries, but they test a model as well as any, and they give the ceiling.
    answers = include_set_aside(answers, ["shared"])
    matched = {}
    for name, model in models.items():
        rows = find_rows(answers.items.tolist(), model.items.tolist(), model.source or name)
        matched[name] = replace(model.select(rows[rows >= 0]), items=answers.items[rows >= 0])
    return replace(answers, item_models=matched)
