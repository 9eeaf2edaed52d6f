"""A finished run's result as tables."""

from collections.abc import Iterator

import numpy as np

from crowd.analysis.features import load_features
from crowd.analysis.outcomes import load_arrays
from crowd.analysis.runs import find_current_map
from crowd.errors import WrongState
from crowd.models import Item, Run, Study
from crowd.models.annotators import make_pseudonym
from tercet.features import write_features
from tercet.files.csv_writing import write_csv
from tercet.files.result_tables import ResultTable, tabulate_maps, tabulate_preferences
from tercet.methods import METHODS, sparse


def export_map(run: Run) -> Iterator[bytes]:
    return _tabulate_map(run).write()


def export_current_maps(study: Study) -> Iterator[bytes]:
    """The maps that refresh by themselves. With several conditions, a last column says whose a row is."""
    runs = [run for condition in study.conditions.all() if (run := find_current_map(condition))]
    if not runs:
        raise WrongState("This study has no map yet.")
    if not study.has_conditions:
        return export_map(runs[0])
    marks_predicted = any(run.uses_features for run in runs)
    tables = {run.condition_name: _tabulate_map(run, marks_predicted) for run in runs}
    rows = ([*row, name] for name, table in tables.items() for row in table.list_rows())
    names = [*tables, *(name for table in tables.values() for name in table.names)]
    return write_csv([*next(iter(tables.values())).header, "condition"], rows, names=names)


def export_distances(run: Run) -> Iterator[bytes]:
    arrays = load_arrays(run, "distances")
    return METHODS[run.method].tabulate([item.name for item in find_items(run, arrays)], arrays).write()


def export_dimensions(run: Run) -> Iterator[bytes]:
    arrays = load_arrays(run, "reproducibility")
    names = [item.name for item in find_items(run, arrays)]
    return sparse.tabulate_dimensions(names, arrays, run.dimension_names).write()


def export_features(study: Study) -> Iterator[bytes]:
    if not study.feature_model:
        raise WrongState("This study's items have no features yet.")
    return write_features(load_features(study, by_name=True))


def export_preferences(run: Run) -> Iterator[bytes]:
    arrays, numbers = load_arrays(run, "preferences"), dict(run.study.annotators.values_list("id", "number"))
    people = [make_pseudonym(numbers[key]) for key in arrays["annotators"]]
    return tabulate_preferences(people, arrays["preferences"]).write()


def _tabulate_map(run: Run, marks_predicted: bool = False) -> ResultTable:
    arrays = load_arrays(run, "maps")
    names = [item.name for item in find_items(run, arrays)]
    if run.dimension_names:
        return sparse.tabulate_named_map(names, arrays, run.dimension_names)
    none_predicted = np.zeros(len(names), dtype=bool) if marks_predicted else None
    return tabulate_maps(names, arrays["maps"], arrays.get("predicted", none_predicted))


def find_items(run: Run, arrays: dict[str, np.ndarray]) -> list[Item]:
    items = run.study.items.in_bulk()
    return [items[item_id] for item_id in arrays["items"].tolist()]
