"""The dimensions of a sparse embedding, and the researcher's names for them."""

from collections.abc import Mapping
from dataclasses import dataclass

from crowd.analysis.results import find_items, require_report
from crowd.errors import Refusal
from crowd.models import Item, Run
from crowd.studies.locking import lock_study
from tercet.reports.sparse import SparseReport

MAX_NAME_LENGTH = 80


@dataclass(frozen=True)
class ShownDimension:
    number: int
    name: str
    reproducibility: float
    is_reproduced: bool
    # The highest-scoring first.
    items: list[Item]


def list_dimensions(run: Run) -> list[ShownDimension]:
    report = require_report(run, SparseReport, "dimensions")
    items = find_items(run, report.result.items.values)
    return [
        ShownDimension(one.number, one.name, one.reproducibility, one.is_reproduced, [items[row] for row in one.top])
        for one in report.dimensions
        if one.top
    ]


def name_dimensions(*, run: Run, names: Mapping[int, str]) -> None:
    """By number, from 1. The others keep their names, so that two people can name them at once."""
    n_dimensions = len(require_report(run, SparseReport, "dimensions").dimensions)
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
