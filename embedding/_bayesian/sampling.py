"""From a random start to draws from the posterior."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from embedding._bayesian.model import Model, State
from embedding._bayesian.responses import Block
from embedding._bayesian.sampler import Chain
from embedding._bayesian.summary import find_principal_axes
from embedding._solver import Callback
from embedding._types import Floats

# The length of each stage, in rounds. A round of the last stage gives one draw.
_UNFOLDING, _PILOT, _SETTLING, _WARMING = 6, 6, 8, 12
_STEPS_PER_ROUND = 10
_MANY_CHOICES = 300_000
# An axis is dead if it is narrower than this share of the first. The chain keeps a few, in case they revive.
_DEAD_WIDTH = 0.05
_SPARE_AXES = 3
# The processor works on so many at once.
_AXES_PER_VECTOR = 8


def sample_posterior(
    model: Model,
    reweigh: Callable[[State | None], list[Block]],
    n_least: int,
    n_draws: int,
    callback: Callback | None,
    rng: np.random.Generator,
) -> tuple[Model, list[Floats]]:
    """Return the model as it was sampled, and the draws of its variables.

    `reweigh` gives the blocks with their weights, at first without a map and then from a pilot's.
    Axes that the answers have switched off are dropped on the way, down to `n_least`.
    """
    n_rounds, n_done, is_stopped = _UNFOLDING + _PILOT + _SETTLING + _WARMING + n_draws, 0, False
    steps_per_draw = _space_draws(model)

    def run(force: Callable[[Floats], Floats], start: Floats, length: int) -> list[Floats]:
        nonlocal n_done, is_stopped
        chain, positions = Chain(force, start, model.guess_masses(), rng), [start]
        while len(positions) <= length and not is_stopped:
            chain.advance(_STEPS_PER_ROUND if n_done < n_rounds - n_draws else steps_per_draw)
            positions.append(chain.position)
            n_done += 1
            is_stopped = bool(callback and callback(n_done / n_rounds))
        return positions

    model = replace(model, blocks=reweigh(None))
    # A random map predicts nothing, so the answers would first be put down to guessing. Only the map moves at first.
    is_map = model.mark_map()

    def unfold(vector: Floats) -> Floats:
        return np.where(is_map, model.compute_force(vector * is_map), -vector)

    position = run(unfold, rng.standard_normal(model.size, np.float32), _UNFOLDING)[-1] * is_map
    model, position = _turn_to_principal_axes(model, position, model.n_axes)
    # The pilot's map is not kept. If repeats agree more than was assumed, it has learnt them by heart.
    pilot = model.interpret(run(model.compute_force, position, _PILOT)[-1])
    model = replace(model, blocks=reweigh(pilot))
    position = run(model.compute_force, position, _SETTLING)[-1]

    model, position = _turn_to_principal_axes(model, position, n_least)
    positions = run(model.compute_force, position, _WARMING + n_draws)
    return model, positions[1 + _WARMING :] or positions[-1:]


def _space_draws(model: Model) -> int:
    """Return the steps from one draw to the next."""
    n_choices = sum(len(block.weights) for block in model.blocks)
    if n_choices > _MANY_CHOICES:
        # A step is dear, and the map so firm that draws which are more alike do it no harm.
        return _STEPS_PER_ROUND // 2
    # Many items with few answers mix slowly, and their steps are cheap.
    affordable = min(len(model.scores) // 12, _MANY_CHOICES // max(1, n_choices))
    return int(np.clip(affordable, _STEPS_PER_ROUND, 3 * _STEPS_PER_ROUND))


def _turn_to_principal_axes(model: Model, position: Floats, n_least: int) -> tuple[Model, Floats]:
    """Return the same map on its widest axes, with the scales that it has. The dynamics find those slowly."""
    points = model.interpret(position).points
    centred = points - points.mean(axis=0)
    turned = centred @ find_principal_axes(centred)
    n_needed = max(n_least, int((turned.std(axis=0) > _DEAD_WIDTH * turned[:, 0].std()).sum()) + _SPARE_AXES)
    n_axes = min(model.n_axes, n_needed + -n_needed % _AXES_PER_VECTOR)
    narrowed = replace(model, n_axes=n_axes)
    return narrowed, narrowed.express(turned[:, :n_axes], model.split(position))
