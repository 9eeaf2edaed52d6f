"""Reading models, and matching their items with those of the answers."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.features.matching import check_ambiguity, match_names
from tercet.features.models import check_similarity, read_model
from tercet.features.sources import list_paths
from tercet.files.names import fold_name
from tercet.item_models import AUTO, AnsweringModel, Model
from tercet.progress import Progress, divide_progress
from tercet.reading.set_aside import include_set_aside
from tercet.statistics.model_answers import SAME_QUERIES
from tercet.wording import list_some

MAX_MODELS = 20
MAX_NAME_LENGTH = 60
SECONDS_PER_IMAGE = 0.05
SECONDS_PER_CELL = 3e-6
BYTES_PER_CELL = 20
NAME_FIRST = "Each row must start with its item's name."


def estimate_reading_costs(sources: Mapping[str, object], n_items: int) -> list[float]:
    if not isinstance(sources, Mapping):
        raise Refusal('Give the models by name, such as models={"dino": features}.')
    return [_estimate_reading_cost(source, n_items) for source in sources.values()]


def _estimate_reading_cost(source: object, n_items: int) -> float:
    n_cells = getattr(source, "size", 0)
    for path in list_paths(source):
        # Reading the model says what is wrong with its path.
        with suppress(OSError):
            if path.is_dir() or path.suffix.lower() == ".zip":
                return SECONDS_PER_IMAGE * n_items
            n_cells = path.stat().st_size / BYTES_PER_CELL
    return SECONDS_PER_CELL * max(n_cells, n_items)


def read_models(
    sources: Mapping[str, object], similarity: str | Mapping[str, str], people: Answers, progress: Progress
) -> dict[str, Model]:
    if not sources:
        return {}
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
    models = {}
    steps = divide_progress(progress, estimate_reading_costs(sources, len(people.items)))
    for name, step in zip(sources, steps, strict=True):
        models[name] = read_model(sources[name], kinds[name], people.items.tolist(), people.task, step)
        step(1)
    return models


def find_rows(items: list[str], names: list[str], source: str, advice: str = NAME_FIRST) -> np.ndarray:
    """Each item's position among a model's names, or -1."""
    rows = np.array([-1 if row is None else row for row in match_names(items, names)])
    check_ambiguity(items, names, rows < 0, source)
    if (rows < 0).all():
        raise Refusal(
            f"No name in {source} matches an item. It has names such as “{names[0]}”, and the answers have names such "
            f"as “{items[0]}”. {advice}"
        )
    return rows


def match_model(model: Model, items: np.ndarray, source: str) -> Model:
    """Keep only what the model says of these items, and under these names."""
    if isinstance(model, AnsweringModel):
        return _match_answers(model, items, source)
    rows = find_rows(items.tolist(), model.items.tolist(), source)
    return replace(model.select(rows[rows >= 0]), items=items[rows >= 0])


def _match_answers(model: AnsweringModel, items: np.ndarray, source: str) -> AnsweringModel:
    """A model that writes the queries out again may spell an item in several ways."""
    names = model.items.tolist()
    rows = find_rows(items.tolist(), names, source, SAME_QUERIES)
    matched = {names[row]: position for position, row in enumerate(rows[rows >= 0].tolist())}
    n_alike = Counter(map(fold_name, matched))
    folded = {fold_name(name): position for name, position in matched.items() if n_alike[fold_name(name)] == 1}
    positions = np.array([matched.get(name, folded.get(fold_name(name), -1)) for name in names])
    aligned = model.align(items[rows >= 0], positions)
    if strangers := model.items[positions < 0].tolist():
        note = f"{source}: Its answers on items that people did not judge are not used: {list_some(strangers)}."
        return replace(aligned, notes=(*model.notes, note))
    return aligned


def attach_models(answers: Answers, models: Mapping[str, Model]) -> Answers:
    """What the comparison of models is run on."""
    # No map is fitted to shared queries, but they test a model as well as any, and they give the ceiling.
    answers = include_set_aside(answers, ["shared"])
    matched = {name: match_model(model, answers.items, model.source or name) for name, model in models.items()}
    return replace(answers, item_models=matched)
