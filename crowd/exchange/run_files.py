"""A finished run's result as tables and figures."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from crowd.analysis.features import load_features
from crowd.analysis.layouts import view_maps
from crowd.analysis.outcomes import load_arrays
from crowd.analysis.runs import find_current_map
from crowd.errors import Refusal, WrongState
from crowd.exchange.labels import colour_items, list_label_columns
from crowd.models import Item, Run, Study
from crowd.models.annotators import make_pseudonym
from tercet.features import write_features
from tercet.files.csv_writing import write_csv
from tercet.files.result_tables import ResultTable, tabulate_maps, tabulate_preferences
from tercet.methods import METHODS, sparse

FIGURE_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}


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
    return METHODS[run.method].tabulate([item.name for item in _find_items(run, arrays)], arrays).write()


def export_dimensions(run: Run) -> Iterator[bytes]:
    arrays = load_arrays(run, "reproducibility")
    names = [item.name for item in _find_items(run, arrays)]
    return sparse.tabulate_dimensions(names, arrays, run.dimension_names).write()


def export_features(study: Study) -> Iterator[bytes]:
    if not study.feature_model:
        raise WrongState("This study's images have no features yet.")
    return write_features(load_features(study, by_name=True))


def export_preferences(run: Run) -> Iterator[bytes]:
    arrays, numbers = load_arrays(run, "preferences"), dict(run.study.annotators.values_list("id", "number"))
    people = [make_pseudonym(numbers[key]) for key in arrays["annotators"]]
    return tabulate_preferences(people, arrays["preferences"]).write()


def draw_run(
    run: Run,
    kind: str,
    *,
    beside: Run | None = None,
    colour: str = "",
    axes: tuple[int, int] = (1, 2),
    item_id: int | None = None,
) -> bytes:
    # Matplotlib is slow to load, and a server that only collects never needs it.
    from tercet.figures.maps import plot_maps
    from tercet.figures.marks import MAX_THUMBNAILS, Marks

    def mark(items: list[Item], shown: Collection[int] | None = None) -> Marks:
        if colour and colour not in list_label_columns(items):
            raise Refusal(f"The items have no label called {colour}.")
        if shown is None:
            shown = range(len(items) if len(items) <= MAX_THUMBNAILS else 0)
        thumbnails = (
            [_read_thumbnail(item) if index in shown else None for index, item in enumerate(items)] if shown else []
        )
        ids = [item.pk for item in items]
        if item_id is not None and item_id not in ids:
            raise Refusal(f"This run has no item {item_id}.")
        colouring = colour_items(items, colour) if colour else None
        picked = None if item_id is None else ids.index(item_id)
        return Marks([item.name for item in items], thumbnails, colouring, picked)

    if run.fit_method and run.fit_method.stem == "distances":
        arrays = load_arrays(run, "distances")
        return run.fit_method.plot(mark(_find_items(run, arrays)), arrays).render(kind)
    if "sparse" in run.summary:
        arrays = load_arrays(run, "maps")
        marks = mark(_find_items(run, arrays), {index for top in sparse.rank_items(arrays) for index in top})
        return sparse.METHOD.plot(marks, arrays, run.dimension_names).render(kind)
    view = view_maps(run, beside)
    n_axes = view.maps.shape[2]
    if axes != (1, 2) and not (axes[0] != axes[1] and max(axes) <= n_axes):
        raise Refusal(f"Choose two different axes from 1 to {n_axes}.")
    order = sorted(range(n_axes), key=lambda axis: axes.index(axis + 1) if axis + 1 in axes else 2)
    regions = None if view.regions is None else view.regions[:, order][:, :, order]
    marks = replace(mark(view.items), predicted=view.predicted)
    return plot_maps(marks, view.maps[:, :, order], view.titles, regions).render(kind)


def draw_learning_curve(run: Run, kind: str) -> bytes:
    from tercet.figures.curve import plot_curve

    if "curve" not in run.summary:
        raise WrongState("Only a finished trust run has a learning curve.")
    return plot_curve(run.summary["curve"], run.study.task_spec.chance).render(kind)


def _tabulate_map(run: Run, marks_predicted: bool = False) -> ResultTable:
    arrays = load_arrays(run, "maps")
    names = [item.name for item in _find_items(run, arrays)]
    if run.dimension_names:
        return sparse.tabulate_named_map(names, arrays, run.dimension_names)
    none_predicted = np.zeros(len(names), dtype=bool) if marks_predicted else None
    return tabulate_maps(names, arrays["maps"], arrays.get("predicted", none_predicted))


def _find_items(run: Run, arrays: dict[str, np.ndarray]) -> list[Item]:
    items = run.study.items.in_bulk()
    return [items[item_id] for item_id in arrays["items"].tolist()]


def _read_thumbnail(item: Item) -> bytes | None:
    if not item.thumbnail:
        return None
    with item.thumbnail.open() as file:
        return file.read()
