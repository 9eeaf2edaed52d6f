"""The dimensions of a sparse embedding, and the researcher's names for them."""

from collections.abc import Mapping
from typing import Any

from crowd.analysis.outcomes import load_arrays
from crowd.errors import Refusal
from crowd.models import Run
from crowd.studies.locking import lock_study
from tercet.methods.sparse import REPRODUCED, rank_items

MAX_NAME_LENGTH = 80


def list_dimensions(run: Run) -> list[dict[str, Any]]:
    arrays = load_arrays(run, "reproducibility")
    tops = [arrays["items"][top].tolist() for top in rank_items(arrays)]
    items, names = (
        run.study.items.in_bulk({key for top in tops for key in top}),
        run.dimension_names or [""] * len(tops),
    )
    return [
        {
            "number": number,
            "name": name,
            "reproducibility": r,
            "is_reproduced": r >= REPRODUCED,
            "items": [items[key] for key in top],
        }
        for number, (name, r, top) in enumerate(zip(names, arrays["reproducibility"].tolist(), tops, strict=True), 1)
        if top
    ]


def name_dimensions(*, run: Run, names: Mapping[int, str]) -> None:
    """By number, from 1. The others keep their names, so that two people can name them at once."""
    n_dimensions = len(load_arrays(run, "reproducibility")["reproducibility"])
    cleaned = {number: " ".join(name.split()) for number, name in names.items()}
    for number, name in cleaned.items():
        if not 1 <= number <= n_dimensions:
            raise Refusal(f"This run has no dimension {number}.")
        if len(name) > MAX_NAME_LENGTH or "\0" in name:
            raise Refusal(f"The name of dimension {number} must be text of at most {MAX_NAME_LENGTH} characters.")
    with lock_study(run.study_id):
        run.refresh_from_db(fields=["dimension_names"])
        old = run.dimension_names or [""] * n_dimensions
        run.dimension_names = [cleaned.get(number, name) for number, name in enumerate(old, start=1)]
        run.save(update_fields=["dimension_names"])
