"""A finished run's result, laid out for a page or a figure."""

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np

import embedding
from crowd.analysis.outcomes import load_arrays
from crowd.errors import Refusal
from crowd.models import Item, Run
from crowd.models.annotators import make_pseudonym
from tercet.figures.dendrogram import trace_branches
from tercet.reports.individuals import stretch_map

UNKNOWN_SHADE = 255


@dataclass(frozen=True)
class MapView:
    """Maps of the same items. An item that a map lacks has NaN there."""

    items: list[Item]
    titles: list[str]
    maps: np.ndarray
    # Each item's covariance in the only map, for a run that resampled.
    regions: np.ndarray | None
    # For each item, whether only its features placed it. Empty if no map had features.
    predicted: list[bool]


def view_maps(run: Run, beside: Run | None = None, annotator: int | None = None) -> MapView:
    """`beside` adds another run's map, turned and resized to match. The number of an `annotator` adds their own."""
    arrays = load_arrays(run, "maps")
    ids, maps, name = arrays["items"].tolist(), arrays["maps"], run.summary.get("map_method", run.title)
    titles = [name] if len(maps) == 1 else [f"Map {number}" for number in range(1, len(maps) + 1)]
    predicted = set(arrays["items"][arrays["predicted"]].tolist()) if run.uses_features else set()
    if annotator is not None:
        numbers, weights = load_weights(run)
        if annotator not in numbers or beside:
            raise Refusal(f"This run has no weights for annotator {annotator}, or they cannot go beside another run.")
        own = stretch_map(maps[0], weights[numbers.index(annotator)])
        maps, titles = np.array([maps[0], own]), ["Everyone", make_pseudonym(annotator)]
    if beside:
        other = load_arrays(beside, "maps")
        predicted |= set(other["items"][other["predicted"]].tolist()) if beside.uses_features else set()
        if beside.study_id != run.study_id or not (len(maps) == len(other["maps"]) == 1 and can_pair(run, beside)):
            raise Refusal("Only two single maps of one study, with equal dimensions, can be shown side by side.")
        ids += sorted(set(other["items"].tolist()) - set(ids))
        places = {item_id: index for index, item_id in enumerate(ids)}
        both = np.full((2, len(ids), maps.shape[2]), np.nan)
        both[0, : maps.shape[1]] = maps[0]
        both[1, [places[item_id] for item_id in other["items"].tolist()]] = other["maps"][0]
        # An item that only the second map has stands at the first one's centre, where it pulls neither way.
        placed = ~np.isnan(both[1, :, 0])
        both[1, placed] = embedding.metrics.align(both[1, placed], np.nan_to_num(both[0, placed]), scale=True)
        is_same = run.condition_id == beside.condition_id
        maps, titles = both, [name, beside.title] if is_same else [run.full_title, beside.full_title]
    items = run.study.items.in_bulk()
    marks = [item_id in predicted for item_id in ids] if run.uses_features or (beside and beside.uses_features) else []
    # Some stored scales with features have regions, which miss the features' errors and the unjudged items.
    regions = None if beside or run.uses_features else arrays.get("regions")
    return MapView([items[item_id] for item_id in ids], titles, maps, regions, marks)


def load_weights(run: Run) -> tuple[list[int], np.ndarray]:
    """The annotators' numbers, and their weights on the axes."""
    arrays, numbers = load_arrays(run, "weights"), dict(run.study.annotators.values_list("id", "number"))
    return [numbers[key] for key in arrays["annotators"].tolist()], arrays["weights"]


def can_pair(run: Run, other: Run) -> bool:
    return (
        "sparse" not in run.summary | other.summary and run.parameters["dimensions"] == other.parameters["dimensions"]
    )


def view_heatmap(run: Run) -> dict[str, Any]:
    """Distances in cluster order, one byte a cell, since a page cannot show finer shades, and each pair's value."""
    arrays, items = load_arrays(run, "distances"), run.study.items.in_bulk()
    distances = arrays["distances"][np.ix_(arrays["order"], arrays["order"])]
    # A few extreme pairs would leave all others one colour.
    largest = float(np.nanquantile(distances[np.triu_indices(len(distances), 1)], 0.98))
    shades = np.nan_to_num(np.rint(np.minimum(distances / largest, 1) * (UNKNOWN_SHADE - 1)), nan=UNKNOWN_SHADE)
    hundredths = np.nan_to_num(np.rint(100 * distances[np.tri(len(distances), k=-1, dtype=bool)])).clip(0, 2**16 - 1)
    return {
        "items": [items[item_id] for item_id in arrays["items"][arrays["order"]].tolist()],
        "largest": largest,
        "branches": trace_branches(arrays["distances"], arrays["order"]).round(3).tolist(),
        "shades": base64.b64encode(shades.astype(np.uint8).tobytes()).decode(),
        "hundredths": base64.b64encode(hundredths.astype("<u2").tobytes()).decode(),
    }
