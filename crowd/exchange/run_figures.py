"""A finished run's figures. Matplotlib is slow to load and collecting never needs it, so each function imports it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from crowd.analysis.findings import find_finding
from crowd.analysis.layouts import view_maps
from crowd.analysis.results import find_items, report_on_distances, report_on_fit, require_report
from crowd.errors import Refusal, WrongState
from crowd.exchange.labels import colour_items
from crowd.models import Item, Run, Study
from crowd.studies.items import list_label_columns
from tercet.figures.formats import FIRST_AXES, LAYOUTS, check_axes
from tercet.reports.fits import MapsReport
from tercet.reports.trust import TrustReport

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot


def mark_items(items: Sequence[Item], layout: str = LAYOUTS[0]) -> "Marks":
    from tercet.figures.marks import LazyThumbnails, Marks

    def read(index: int) -> bytes | None:
        if not items[index].thumbnail:
            return None
        with items[index].thumbnail.open() as file:
            return file.read()

    return Marks([item.label for item in items], LazyThumbnails(len(items), read), layout=layout)


def mark_names(study: Study, names: Sequence[str], layout: str = LAYOUTS[0]) -> "Marks":
    items = {item.name: item for item in study.items.all()}
    return mark_items([items[name] for name in names], layout)


def plot_run(
    run: Run,
    *,
    beside: Run | None = None,
    colour: str = "",
    axes: tuple[int, int] = FIRST_AXES,
    item_id: int | None = None,
    layout: str = LAYOUTS[0],
    annotator: int | None = None,
) -> "Plot":
    from tercet.figures.maps import plot_maps

    def mark(items: list[Item]) -> "Marks":
        if colour and colour not in list_label_columns(items):
            raise Refusal(f"The items have no label called {colour}.")
        ids = [item.pk for item in items]
        if item_id is not None and item_id not in ids:
            raise Refusal(f"This run has no item {item_id}.")
        picked = None if item_id is None else ids.index(item_id)
        colouring = colour_items(items, colour) if colour else None
        return replace(mark_items(items, layout), colouring=colouring, coloured_by=colour, picked=picked)

    report = report_on_fit(run)
    if not report.is_spatial:
        return _name_condition(run, report.plot(mark(find_items(run, report.result.items.values))))
    view = view_maps(run, beside, annotator)
    shown_axes = check_axes(axes, view.maps.shape[2])
    marks, are_aligned = replace(mark(view.items), predicted=view.predicted), bool(beside or annotator)
    shows_regions = item_id is not None or require_report(run, MapsReport, "maps").drawn_regions is not None
    regions = view.regions if shows_regions else None
    plot = plot_maps(marks, view.maps, view.titles, regions, are_aligned=are_aligned, shown_axes=shown_axes)
    # Maps of two conditions have those in their titles.
    is_named = beside and beside.condition_id != run.condition_id
    return mark_simulated(run.study, plot) if is_named else _name_condition(run, plot)


def plot_finding(run: Run, name: str, *, layout: str = LAYOUTS[0], annotator: int | None = None) -> "Plot":
    finding, part = find_finding(run, name, annotator)
    if not finding.plot:
        raise WrongState(f"This finding has no figure. {finding.sentence}")
    return _name_condition(run, finding.plot(mark_names(run.study, part.names, layout)))


def plot_heatmap(run: Run) -> "Plot":
    report = report_on_distances(run)
    return _name_condition(run, report.plot(mark_items(find_items(run, report.result.items.values))))


def plot_learning_curve(run: Run) -> "Plot":
    return _name_condition(run, require_report(run, TrustReport, "learning curve").plot_curve())


def _name_condition(run: Run, plot: "Plot") -> "Plot":
    return mark_simulated(run.study, replace(plot, condition=run.condition_name) if run.condition else plot)


def mark_simulated(study: Study, plot: "Plot") -> "Plot":
    """Across the middle, so that it cannot be cropped off."""

    def draw(figure: "Figure") -> None:
        plot.draw(figure)
        size = min(7 * figure.get_figwidth(), 16 * figure.get_figheight())
        figure.text(0.5, 0.5, "Simulated", size=size, alpha=0.2, rotation=20, ha="center", va="center", in_layout=False)

    return replace(plot, draw=draw) if study.is_rehearsal else plot
