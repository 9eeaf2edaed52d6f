"""A finished run's result, laid out for a page or a figure."""

import base64
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

import embedding
from crowd.analysis.results import find_items, report_on_distances, require_report
from crowd.errors import Refusal
from crowd.models import Item, Run, Study
from crowd.models.annotators import make_pseudonym
from tercet.analyses.base import AnalysisResult
from tercet.analyses.single_maps import SingleMap
from tercet.figures.dendrogram import trace_branches
from tercet.reports.fits import MapsReport
from tercet.reports.packing import Nearest

UNKNOWN_SHADE = 255


@dataclass(frozen=True)
class MapView:
    """Maps of the same items. An item that a map lacks has NaN there."""

    items: list[Item]
    titles: list[str]
    maps: np.ndarray
    # Each item's covariance in the only map, if the run has confidence regions.
    regions: np.ndarray | None
    # For each item, whether only its features placed it. Empty if no map had features.
    predicted: list[bool]
    nearest: Nearest | None = None


class HeatmapView(TypedDict):
    items: list[Item]
    largest: float
    branches: list[list[list[float]]]
    shades: str
    hundredths: str


def view_maps(run: Run, beside: Run | None = None, annotator: int | None = None) -> MapView:
    """`beside` adds another run's map, turned and resized to match. The number of an `annotator` adds their own."""
    report = require_report(run, MapsReport, "maps")
    maps, items = report.result.maps.values, find_items(run, report.result.items.values)
    predicted = [] if report.predicted is None else report.predicted.tolist()
    if annotator is not None:
        name = make_pseudonym(annotator)
        if beside or name not in report.people:
            raise Refusal(f"This run has no weights for annotator {annotator}, or they cannot go beside another run.")
        return MapView(items, ["Everyone", name], np.array([maps[0], report.find_own_map(name)]), None, predicted)
    if beside:
        return _view_pair(run, report, beside, require_report(beside, MapsReport, "maps"))
    titles = [report.title] if len(maps) == 1 else [f"Map {number}" for number in range(1, len(maps) + 1)]
    regions = report.covariances
    if (turn := find_turn(run.study, report.result)) is not None:
        maps, regions = maps @ turn, None if regions is None else turn.T @ regions @ turn
    return MapView(items, titles, maps, regions, predicted, report.nearest)


def find_turn(study: Study, result: AnalysisResult) -> np.ndarray | None:
    """A live picture is turned to lie like the last. A closed study's lies like its figures and tables."""
    if isinstance(result, SingleMap) and result.turn and study.state != Study.State.CLOSED:
        return result.turn.values
    return None


def _view_pair(run: Run, first: MapsReport[Any], beside: Run, second: MapsReport[Any]) -> MapView:
    are_single = all(report.is_spatial and len(report.result.maps.values) == 1 for report in (first, second))
    if beside.study_id != run.study_id or not are_single or first.result.n_axes != second.result.n_axes:
        raise Refusal("Only two single maps of one study, with equal dimensions, can be shown side by side.")
    own_ids, other_ids = first.result.items.values, second.result.items.values
    ids = np.concatenate([own_ids, np.setdiff1d(other_ids, own_ids)])
    rows = {item_id: row for row, item_id in enumerate(ids.tolist())}

    both, predicted = np.full((2, len(ids), first.result.n_axes), np.nan), np.zeros(len(ids), dtype=bool)
    for points, report in zip(both, (first, second), strict=True):
        own_rows = [rows[item_id] for item_id in report.result.items.values.tolist()]
        points[own_rows] = report.result.maps.values[0]
        if report.predicted is not None:
            predicted[own_rows] |= report.predicted
    # An item that only the second map has stands at the first one's centre, where it pulls neither way.
    placed = ~np.isnan(both[1, :, 0])
    both[1, placed] = embedding.metrics.align(both[1, placed], np.nan_to_num(both[0, placed]), scale=True)

    is_same_condition = run.condition_id == beside.condition_id
    titles = [first.title, beside.title] if is_same_condition else [run.full_title, beside.full_title]
    has_features = run.uses_features or beside.uses_features
    return MapView(find_items(run, ids), titles, both, None, predicted.tolist() if has_features else [])


def view_heatmap(run: Run) -> HeatmapView:
    """Distances in cluster order, one byte a cell, since a page cannot show finer shades, and each pair's value."""
    result = report_on_distances(run).result
    order = result.order.values
    distances = result.distances.values[np.ix_(order, order)]
    # A few extreme pairs would leave all others one colour.
    largest = float(np.nanquantile(distances[np.triu_indices(len(distances), 1)], 0.98))
    shades = np.nan_to_num(np.rint(np.minimum(distances / largest, 1) * (UNKNOWN_SHADE - 1)), nan=UNKNOWN_SHADE)
    hundredths = np.nan_to_num(np.rint(100 * distances[np.tri(len(distances), k=-1, dtype=bool)])).clip(0, 2**16 - 1)
    return {
        "items": find_items(run, result.items.values[order]),
        "largest": largest,
        "branches": trace_branches(result.distances.values, order).round(3).tolist(),
        "shades": base64.b64encode(shades.astype(np.uint8).tobytes()).decode(),
        "hundredths": base64.b64encode(hundredths.astype("<u2").tobytes()).decode(),
    }
