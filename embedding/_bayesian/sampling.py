"""From a random start to draws from the posterior."""

from dataclasses import replace

import numpy as np

from embedding._bayesian.clusters import discount_repeats
from embedding._bayesian.model import standardise_drops, LOGIT_SHARE, Model, State, Variables, compute_scales
from embedding._bayesian.sampler import Chain
from embedding._bayesian.summary import find_principal_axes
from embedding._solver import Callback
from embedding._types import Floats, Integers

N_UNFOLDING = 60
N_SETTLING = 100
N_WARMING = 140
STEPS_PER_DRAW = 10


def sample_posterior(
    model: Model, sets: Integers, n_axes: int, n_draws: int, callback: Callback | None, rng: np.random.Generator
) -> tuple[Model, list[State]]:
    """Return the model as it was sampled, in `n_axes` and with repeats discounted, and its draws.

    The start has all of the model's axes, since a map in few often stays folded.
    """
    n_steps, n_done, is_stopped = N_UNFOLDING + N_SETTLING + N_WARMING + n_draws * STEPS_PER_DRAW, 0, False

    def run(chain: Chain, length: int) -> Floats:
        nonlocal n_done, is_stopped
        for _ in range(length // STEPS_PER_DRAW):
            if not is_stopped:
                chain.advance(STEPS_PER_DRAW)
                n_done += STEPS_PER_DRAW
                is_stopped = bool(callback and callback(n_done / n_steps))
        return chain.position

    # A random map predicts nothing, so the answers would first be put down to guessing. Only the map moves at first.
    is_free = np.zeros(model.size, bool)
    model.split(is_free).own[:] = model.split(is_free).slopes[:] = True
    start, unfolding = rng.standard_normal(model.size, np.float32) * is_free, model
    chain = Chain(
        lambda vector: unfolding.compute_force(vector * is_free) * is_free - vector * ~is_free,
        start,
        _guess_masses(model),
        rng,
    )
    model, position = _turn_to_principal_axes(model, run(chain, N_UNFOLDING) * is_free, model.n_axes)
    position = run(Chain(model.compute_force, position, _guess_masses(model), rng), N_SETTLING)

    model = discount_repeats(model, model.interpret(position), sets)
    model, position = _turn_to_principal_axes(model, position, n_axes)
    chain = Chain(model.compute_force, position, _guess_masses(model), rng)
    run(chain, N_WARMING)
    states = [model.interpret(run(chain, STEPS_PER_DRAW))]
    while len(states) < n_draws and not is_stopped:
        states.append(model.interpret(run(chain, STEPS_PER_DRAW)))
    return model, states


def _guess_masses(model: Model) -> Floats:
    total = sum(float(block.weights.sum()) for block in model.blocks)
    masses = np.full(model.size, 1 + total, np.float32)
    parts = model.split(masses)
    parts.own[:] = 1 + 3 * total / len(parts.own)
    parts.slopes[:] = 1 + 3 * total * np.square(model.scores).mean(axis=0)[:, None]
    parts.habits[:, 2:] = 1 + total / model.n_annotators
    return masses


def _turn_to_principal_axes(model: Model, position: Floats, n_axes: int) -> tuple[Model, Floats]:
    """Return the same map on its widest axes, with the scales that it has. The dynamics find those slowly."""
    old, points = model.split(position), model.interpret(position).points
    centred = points - points.mean(axis=0)
    turn = find_principal_axes(centred)[:, :n_axes]
    widths = np.maximum((centred @ turn).std(axis=0), 1e-4)
    turned = replace(model, n_axes=n_axes)
    vector = np.zeros(turned.size, np.float32)
    new = turned.split(vector)
    new.drops[:] = standardise_drops(widths)
    new.kernel[:], new.habits[:], new.shares[0] = old.kernel, old.habits, old.shares[0]
    axes = centred @ turn / (widths[0] * compute_scales(new.drops))
    new.own[:] = axes
    if model.scores.size:
        _explain_by_features(axes, model.scores, new)
    return turned, vector


def _explain_by_features(axes: Floats, scores: Floats, new: Variables) -> None:
    variances = np.square(scores).sum(axis=0)
    along = scores.T @ axes
    grid = np.linspace(-3, 3, 25)
    shares = 1 / (1 + np.exp(-LOGIT_SHARE(grid)))[:, None, None]
    totals = shares * variances[:, None] + 1 - shares
    squares = (np.square(axes).sum(axis=0) - (shares * along**2 / totals).sum(axis=1)) / (1 - shares[:, 0])
    logdet = np.log(totals).sum(axis=1) + (len(axes) - len(variances)) * np.log(1 - shares[:, 0])
    cost = (len(axes) * np.log(squares) + logdet) @ compute_scales(new.drops) ** 2 + grid**2
    best = cost.argmin()
    new.shares[0] = grid[best]
    share = shares[best, 0, 0]
    new.slopes[:] = share**0.5 * along / totals[best]
    new.own[:] = (axes - share**0.5 * scores @ new.slopes) / (1 - share) ** 0.5
