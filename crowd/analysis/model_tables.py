"""Storing the models that a researcher uploads, and loading them for a run."""

import hashlib
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db.models import QuerySet

from crowd.analysis.queries import load_queries_as_answers
from crowd.errors import Refusal, WrongState
from crowd.models import ModelTable, Study
from crowd.studies.items import list_items
from crowd.studies.locking import lock_study
from tercet.comparing.models import MAX_MODELS, MAX_NAME_LENGTH, match_model
from tercet.features import networks
from tercet.features.model_answers import convert_answers, holds_answers, needs_map, read_answers_of_model
from tercet.features.models import convert_features, read_model_numbers
from tercet.features.sources import embed_named_texts, read_named_texts
from tercet.item_models import ANSWERS, AUTO, SQUARE, AnsweringModel, ItemModel, Model
from tercet.progress import Progress
from tercet.reading.item_tables import ItemTable, open_item_table
from tercet.statistics.model_answers import Coverage, measure_coverage

BUILT_IN = "Built-in features"
MAX_VALUES = 25_000_000
# The network reads no further.
MAX_TEXT_LENGTH = 4_000


def list_model_tables(study: Study) -> QuerySet[ModelTable]:
    return study.model_tables.defer("content").order_by("id")


def upload_model(*, study: Study, path: Path, source: str, name: str = "") -> tuple[ModelTable, Coverage | None]:
    """Return the model, which replaces one of the same name, and for answers how many of them the study can use."""
    if study.is_draft:
        raise WrongState("Launch the study or import its answers first.")
    name = " ".join("".join(filter(str.isprintable, name or Path(source).stem[:MAX_NAME_LENGTH])).split())
    if not 0 < len(name) <= MAX_NAME_LENGTH or name == BUILT_IN:
        raise Refusal(f"Give the model a name of up to {MAX_NAME_LENGTH} characters, other than “{BUILT_IN}”.")
    items = np.array([item.name for item in list_items(study)])
    opened = open_item_table(path, source, items.tolist())
    model: Model
    if holds_answers(opened):
        answers = read_answers_of_model(path, study.task_spec, source)
        if needs_map(answers, study.task_spec):
            raise Refusal(
                f"{source} holds {answers.task.noun}s, which are compared with this study's answers through their map. "
                "Import them as a study of their own, and upload its distances.csv here."
            )
        model, kind = convert_answers(answers), ANSWERS
    else:
        model, kind = _read(opened)
    model, coverage = match_model(model, items, source), None
    if isinstance(model, AnsweringModel):
        coverage = measure_coverage(load_queries_as_answers(study), model, source)

    arrays = _list_arrays(model)
    if max(array.size for array in arrays.values()) > MAX_VALUES:
        raise Refusal(f"A model holds at most {MAX_VALUES:,} numbers here. Use `tercet compare` for more.")
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **arrays)
    # Other headings do not make it another model.
    compared = [array.tobytes() for key, array in arrays.items() if key != "columns"]
    checksum = hashlib.sha256(b"".join([*compared, kind.encode()])).hexdigest()
    fields = {"kind": kind, "source": source[:300], "n_items": len(model.items), "notes": list(model.notes)}
    with lock_study(study.pk):
        # One place is kept for the built-in features.
        if study.model_tables.exclude(name=name).count() >= MAX_MODELS - 1:
            raise WrongState(f"A study holds at most {MAX_MODELS - 1} models. Remove one first.")
        table, _ = study.model_tables.update_or_create(
            name=name, defaults=fields | {"content": content.getvalue(), "checksum": checksum}
        )
    return table, coverage


def list_missing_items(table: ModelTable) -> list[str]:
    with np.load(io.BytesIO(table.content)) as stored:
        present = set(stored["items"].tolist())
    return [item.name for item in list_items(table.study) if item.name not in present]


def load_model(table: ModelTable, progress: Progress) -> Model:
    with np.load(io.BytesIO(table.content)) as stored:
        arrays = dict(stored)
    items = arrays["items"].astype(object)
    model: Model
    if table.kind == ANSWERS:
        n_answers, n_queries, n_unusable = arrays["counts"].tolist()
        model = AnsweringModel(
            items=items,
            rows=arrays["rows"],
            votes=arrays["votes"],
            conditions=arrays.get("conditions"),
            condition_names=tuple(arrays["condition_names"].tolist()),
            n_answers=n_answers,
            n_queries=n_queries,
            n_unusable=n_unusable,
            source=table.source,
        )
    elif table.kind == "texts":
        texts = dict(zip(items, arrays["values"].tolist(), strict=True))
        features = embed_named_texts(texts, table.source, settings.FEATURE_MODELS.get("text") or "", progress)
        model = convert_features(features, AUTO)
    else:
        similarity = table.kind if table.kind in SQUARE else AUTO
        model = ItemModel(items, arrays["values"], similarity, table.source, columns=tuple(arrays["columns"].tolist()))
    return replace(model, notes=tuple(table.notes), checksum=table.checksum)


def _list_arrays(model: Model) -> dict[str, np.ndarray]:
    if isinstance(model, ItemModel):
        return {"items": model.items, "values": model.values, "columns": np.array(model.columns, dtype=str)}
    arrays = {
        "items": model.items,
        "rows": model.rows,
        "votes": model.votes,
        "condition_names": np.array(model.condition_names, dtype=str),
        "counts": np.array([model.n_answers, model.n_queries, model.n_unusable]),
    }
    return arrays if model.conditions is None else arrays | {"conditions": model.conditions}


def _read(table: ItemTable) -> tuple[ItemModel, str]:
    """Texts stay texts until a worker runs the network."""
    if model := read_model_numbers(table, AUTO):
        return model, model.similarity if model.similarity in SQUARE else "features"
    texts, notes = read_named_texts(table)
    if not networks.is_installed():
        raise Refusal(networks.NOT_INSTALLED)
    values = np.array([text[:MAX_TEXT_LENGTH] for text in texts.values()])
    return ItemModel(np.array(list(texts), dtype=object), values, AUTO, notes=notes), "texts"
