"""A map that is fitted again and again while answers arrive. It keeps its orientation, and says when to stop."""

from msgspec.structs import replace

import embedding
from tercet.analyses.base import Array
from tercet.analyses.single_maps import SingleMap
from tercet.answers import Answers
from tercet.methods import METHODS
from tercet.progress import Progress
from tercet.statistics.forecast import forecast_gain

# The forecast takes six more fits, and a few more answers hardly change it.
FORECAST_AFTER_CHANGE = 0.05
# One flat forecast may be luck, so the curve has to stay flat while the answers grow by this factor.
FLAT_FOR_GROWTH = 1.1


def align_map(new: SingleMap, previous: SingleMap) -> SingleMap:
    """A map has no up or left, so without this it would spin at every refresh."""
    positions = dict(zip(previous.items.values.tolist(), previous.points, strict=True))
    # A new item stands at the old map's centre, where it pulls neither way.
    centre = previous.points.mean(axis=0)
    goal = [positions.get(item, centre) for item in new.items.values.tolist()]
    points = embedding.metrics.align(new.points, goal)
    return replace(new, maps=Array(points[None]), placement=new.placement and new.placement.follow(new.points, points))


def add_forecast(new: SingleMap, previous: SingleMap | None, answers: Answers, progress: Progress) -> SingleMap:
    """`answers` are those that the new map was fitted to."""
    old = previous.forecast if previous and bool(previous.features) == bool(new.features) else None
    if old and 0 < new.n_answers - old.n_answers < FORECAST_AFTER_CHANGE * old.n_answers:
        return replace(new, forecast=old)
    method = METHODS[new.method]
    parameters = new.parameters.translate(method, new.seed) | (new.features.prior if new.features else {})
    forecast = forecast_gain(method, method.select_usable(answers), parameters, new.seed, progress)
    if forecast and forecast.is_flat:
        flat_since = min(old.flat_since, new.n_answers) if old and old.flat_since else new.n_answers
        forecast = replace(forecast, flat_since=flat_since)
    return replace(new, forecast=forecast)


def has_stayed_flat(result: SingleMap) -> bool:
    forecast = result.forecast
    return bool(forecast and forecast.flat_since and forecast.n_answers >= FLAT_FOR_GROWTH * forecast.flat_since)
