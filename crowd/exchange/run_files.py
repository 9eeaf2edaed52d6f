"""A finished run's result as tables."""

from collections.abc import Iterator

import numpy as np

from crowd.analysis.features import load_features
from crowd.analysis.new_items import place_new_items
from crowd.analysis.results import report_on, require_report
from crowd.analysis.runs import list_current_maps
from crowd.errors import WrongState
from crowd.models import Condition, Run, Study
from tercet.features import write_features
from tercet.files.csv_writing import write_csv
from tercet.files.result_tables import tabulate_maps
from tercet.reports.fits import MapsReport


def export_table(run: Run, name: str) -> Iterator[bytes]:
    tables = report_on(run).list_tables()
    if name not in tables:
        raise WrongState(f"This run of {run.title} has no {name}.")
    return tables[name].write()


def export_current_table(condition: Condition, name: str) -> Iterator[bytes]:
    """Of the map that refreshes by itself."""
    for run in list_current_maps(condition.study):
        if run.condition_id == condition.pk:
            return export_table(run, name)
    raise WrongState("This study has no map yet.")


def export_current_maps(study: Study) -> Iterator[bytes]:
    """The maps that refresh by themselves. With several conditions, a last column says whose a row is."""
    runs = list_current_maps(study)
    if not runs:
        raise WrongState("This study has no map yet.")
    if not study.has_conditions:
        return export_table(runs[0], "map")
    reports = [require_report(run, MapsReport, "map") for run in runs]
    n_axes = max(report.result.n_axes for report in reports)
    tables = {}
    for run, report in zip(runs, reports, strict=True):
        predicted = report.predicted
        if predicted is None and any(other.uses_features for other in runs):
            predicted = np.zeros(len(report.names), dtype=bool)
        # Zeros in the dimensions that only another condition has change no distance.
        maps = np.pad(report.result.maps.values, [(0, 0), (0, 0), (0, n_axes - report.result.n_axes)])
        tables[run.condition_name] = tabulate_maps(report.names, maps, predicted)
    rows = ([*row, name] for name, table in tables.items() for row in table.list_rows())
    names = [*tables, *(name for table in tables.values() for name in table.names)]
    return write_csv([*next(iter(tables.values())).header, "condition"], rows, names=names)


def export_new_items(run: Run) -> Iterator[bytes]:
    """With the columns of its map.csv."""
    placed = place_new_items(run)
    names = [item.name for item in placed.items]
    return tabulate_maps(names, placed.points[None], np.ones(len(names), dtype=bool)).write()


def export_features(study: Study) -> Iterator[bytes]:
    if study.is_draft or not study.has_features:
        raise WrongState("This study's items have no features yet.")
    return write_features(load_features(study, lambda _: None, by_name=True))
