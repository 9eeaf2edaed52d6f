"""A finished run's result as tables."""

from collections.abc import Iterator

import numpy as np

from crowd.analysis.features import load_features
from crowd.analysis.results import report_on, require_report
from crowd.analysis.runs import find_current_map
from crowd.errors import WrongState
from crowd.models import Run, Study
from tercet.features import write_features
from tercet.files.csv_writing import write_csv
from tercet.files.result_tables import tabulate_maps
from tercet.reports.fits import MapsReport


def export_table(run: Run, name: str) -> Iterator[bytes]:
    tables = report_on(run).list_tables()
    if name not in tables:
        raise WrongState(f"This run of {run.title} has no {name}.")
    return tables[name].write()


def export_current_maps(study: Study) -> Iterator[bytes]:
    """The maps that refresh by themselves. With several conditions, a last column says whose a row is."""
    runs = list(filter(None, map(find_current_map, study.conditions.all())))
    if not runs:
        raise WrongState("This study has no map yet.")
    if not study.has_conditions:
        return export_table(runs[0], "map")
    tables = {}
    for run in runs:
        report = require_report(run, MapsReport, "map")
        predicted = report.predicted
        if predicted is None and any(other.uses_features for other in runs):
            predicted = np.zeros(len(report.names), dtype=bool)
        tables[run.condition_name] = tabulate_maps(report.names, report.result.maps.values, predicted)
    rows = ([*row, name] for name, table in tables.items() for row in table.list_rows())
    names = [*tables, *(name for table in tables.values() for name in table.names)]
    return write_csv([*next(iter(tables.values())).header, "condition"], rows, names=names)


def export_features(study: Study) -> Iterator[bytes]:
    if study.is_draft or not study.has_features:
        raise WrongState("This study's items have no features yet.")
    return write_features(load_features(study, lambda _: None, by_name=True))
