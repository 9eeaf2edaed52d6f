"""Losses and their gradients, compiled. Everything that visits each triplet at each step is here.

With squared distances `near` and `far` from the target, a triplet holds with probability q = 1 / (1 + exp(-z)):

    z = exponent * log((1 + far) / (1 + near))    Student's t, with exponent = (degrees of freedom + 1) / 2
    z = far - near                                Gaussian, asked for as exponent 0

Triplets go in blocks through three loops: measure, score, spread. Only the middle one does costly arithmetic,
and it looks nothing up, so the processor runs it on several triplets at once.

It is one file because numba's cache does not notice a change to a function in another.
"""

import math
from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from embedding._types import Floats, Integers

BLOCK = 512
GAUSSIAN = 0.0

_FAST = {"nsz", "arcp", "contract", "reassoc"}
_compile = njit(cache=True, nogil=True, fastmath=_FAST, error_model="numpy")
_inline = njit(forceinline=True, fastmath=_FAST, error_model="numpy")

_LOG_2 = math.log(2)
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@_inline
def _log(x: float) -> float:
    """The C library's log is a call, which keeps a loop scalar. This one is good to 1e-12, for x > 0."""
    bits = np.float64(x).view(np.int64)
    power = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (power << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    t = s * s
    artanh = s * (1 + t * (1 / 3 + t * (1 / 5 + t * (1 / 7 + t * (1 / 9 + t * (1 / 11 + t / 13))))))
    return np.int32(power) * _LOG_2 + 2 * artanh


@_inline
def _exp(x: float) -> float:
    """As `_log`, for |x| up to 700."""
    power = np.floor(x / _LOG_2 + 0.5)
    r = x - power * _LOG_2
    tail = 1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * (1 / 362880 + r / 3628800))))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * tail))))
    return series * np.int64((np.int64(np.int32(power)) + 1023) << 52).view(np.float64)


def _point_at(context: Any, builder: Any, array_type: Any, array: Any, start: Any, lanes: int) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), ir.VectorType(ir.DoubleType(), lanes).as_pointer())


@intrinsic(prefer_literal=True)
def _square_gap(_: Any, flat: Any, first: Any, second: Any, lanes: Any) -> Any:
    """sum((flat[first:][:lanes] - flat[second:][:lanes]) ** 2) in vector instructions, which numba would not use."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        n = lanes.literal_value
        ends = [builder.load(_point_at(context, builder, flat, values[0], at, n), align=8) for at in values[1:3]]
        gap = builder.fsub(*ends)
        squares = builder.fmul(gap, gap)
        terms = [builder.extract_element(squares, ir.IntType(32)(lane)) for lane in range(n)]
        return reduce(partial(builder.fadd, flags=["reassoc"]), terms)

    return types.float64(flat, first, second, lanes), emit


@intrinsic(prefer_literal=True)
def _add_forces(_: Any, gradient: Any, flat: Any, starts: Any, slopes: Any, lanes: Any) -> Any:
    """Add slope * (target - option) to the target's gradient and take it from the option's, for both options."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        n = lanes.literal_value
        places = cgutils.unpack_tuple(builder, values[2])
        target, *options = [builder.load(_point_at(context, builder, flat, values[1], at, n), align=8) for at in places]
        forces = []
        for option, slope in zip(options, cgutils.unpack_tuple(builder, values[3]), strict=True):
            in_every_lane = ir.Constant(target.type, ir.Undefined)
            for lane in range(n):
                in_every_lane = builder.insert_element(in_every_lane, slope, ir.IntType(32)(lane))
            forces.append(builder.fmul(in_every_lane, builder.fsub(target, option)))
        changes = [(builder.fadd, builder.fadd(*forces)), (builder.fsub, forces[0]), (builder.fsub, forces[1])]
        for at, (apply, force) in zip(places, changes, strict=True):
            total = _point_at(context, builder, gradient, values[0], at, n)
            builder.store(apply(builder.load(total, align=8), force), total, align=8)
        return context.get_dummy_value()

    return types.none(gradient, flat, starts, slopes, lanes), emit


@_compile
def _pad(points: Floats) -> Floats:
    """Add axes of zeros, up to 2 or a multiple of 4, so that points fill whole vectors."""
    n_items, n_axes = points.shape
    padded = np.zeros((n_items, 2 if n_axes <= 2 else (n_axes + 3) // 4 * 4))
    for item in range(n_items):
        for axis in range(n_axes):
            padded[item, axis] = points[item, axis]
    return padded


@_compile
def _measure(points: Floats, rows: Integers, near: Floats, far: Floats) -> None:
    """Write each row's two squared distances."""
    width = points.shape[1]
    if width == 2:
        for row in range(len(rows)):
            near[row] = _square_gap(points, 2 * rows[row, 0], 2 * rows[row, 1], 2)
            far[row] = _square_gap(points, 2 * rows[row, 0], 2 * rows[row, 2], 2)
        return
    near[:] = 0
    far[:] = 0
    for axis in range(0, width, 4):
        for row in range(len(rows)):
            target = width * rows[row, 0] + axis
            near[row] += _square_gap(points, target, width * rows[row, 1] + axis, 4)
            far[row] += _square_gap(points, target, width * rows[row, 2] + axis, 4)


@_compile
def _spread(points: Floats, rows: Integers, near: Floats, far: Floats, gradient: Floats) -> None:
    """Add to the gradient, given the loss's slopes by each row's two squared distances."""
    width = points.shape[1]
    if width == 2:
        for row in range(len(rows)):
            starts = 2 * rows[row, 0], 2 * rows[row, 1], 2 * rows[row, 2]
            _add_forces(gradient, points, starts, (2 * near[row], 2 * far[row]), 2)
        return
    for axis in range(0, width, 4):
        for row in range(len(rows)):
            starts = width * rows[row, 0] + axis, width * rows[row, 1] + axis, width * rows[row, 2] + axis
            _add_forces(gradient, points, starts, (2 * near[row], 2 * far[row]), 4)


@_compile
def _weigh_odds(n_rows: int, exponent: float, near: Floats, far: Floats, odds: Floats) -> None:
    """Write exp(-z), the odds against each row, and turn `near` and `far` into the slopes of z by them."""
    if exponent == 1:
        for row in range(n_rows):
            inverse = 1 / ((1 + near[row]) * (1 + far[row]))
            by_near, by_far = (1 + far[row]) * inverse, (1 + near[row]) * inverse
            odds[row] = (1 + near[row]) * by_far
            near[row], far[row] = -by_near, by_far
    elif exponent == GAUSSIAN:
        for row in range(n_rows):
            odds[row] = _exp(min(max(near[row] - far[row], -700.0), 700.0))
            near[row], far[row] = -1, 1
    else:
        for row in range(n_rows):
            inverse = 1 / ((1 + near[row]) * (1 + far[row]))
            by_near, by_far = (1 + far[row]) * inverse, (1 + near[row]) * inverse
            odds[row] = _exp(min(max(exponent * _log((1 + near[row]) * by_far), -700.0), 700.0))
            near[row], far[row] = -exponent * by_near, exponent * by_far


@_compile
def _score_choices(weights: Floats, odds: Floats, near: Floats, far: Floats) -> float:
    loss = 0.0
    for row in range(len(weights)):
        loss += weights[row] * _log(1 + odds[row])
        slope = -weights[row] * odds[row] / (1 + odds[row])
        near[row] *= slope
        far[row] *= slope
    return loss


@_compile
def _score_confidence(confidence: Floats, weights: Floats, odds: Floats, near: Floats, far: Floats) -> float:
    loss = 0.0
    for row in range(len(weights)):
        holds = 1 / (1 + odds[row])
        error = holds - confidence[row]
        loss += weights[row] * error * error
        slope = 2 * weights[row] * error * holds * (1 - holds)
        near[row] *= slope
        far[row] *= slope
    return loss


@_compile
def compute_loss(
    points: Floats, triplets: Integers, confidence: Floats, weights: Floats, exponent: float
) -> tuple[float, Floats]:
    """Return the sum of w (p - q)^2, or of -w log q if `confidence` is empty, and its gradient."""
    padded = _pad(points)
    gradient = np.zeros_like(padded)
    near, far, odds = np.empty(BLOCK), np.empty(BLOCK), np.empty(BLOCK)
    loss = 0.0
    for start in range(0, len(triplets), BLOCK):
        block = slice(start, start + BLOCK)
        rows = triplets[block]
        _measure(padded, rows, near, far)
        _weigh_odds(len(rows), exponent, near, far, odds)
        if len(confidence):
            loss += _score_confidence(confidence[block], weights[block], odds, near, far)
        else:
            loss += _score_choices(weights[block], odds, near, far)
        _spread(padded, rows, near, far, gradient)
    return loss, gradient[:, : points.shape[1]]


@_compile
def _score_in_map(
    confidence: Floats, n_rows: int, noise: float, odds: Floats, likelihood: Floats, by_z: Floats, by_noise: Floats
) -> None:
    """Write each row's likelihood under one map, and its slopes by z and by log(noise)."""
    for row in range(n_rows):
        holds = 1 / (1 + odds[row])
        likelihood[row], by_z[row], by_noise[row] = holds, holds * (1 - holds), 0
    for row in range(len(confidence)):
        miss = (confidence[row] - likelihood[row]) / noise
        density = _exp(max(-miss * miss / 2, -700.0)) / (noise * math.sqrt(2 * math.pi))
        is_given = confidence[row] > 0
        likelihood[row] = density if is_given else likelihood[row]
        by_z[row] *= density * miss / noise if is_given else 1
        by_noise[row] = density * (miss * miss - 1) if is_given else 0


@_compile
def _share_maps(
    people: Integers, leanings: Floats, salience: float, odds: Floats, z: Floats, clarity: Floats, shares: Floats
) -> None:
    """Write z, clarity = log(2 cosh(z / 2)), and the softmax over the maps of leaning + salience * clarity."""
    n_maps, n_rows = len(odds), len(people)
    top, total = np.full(n_rows, -1e300), np.zeros(n_rows)
    for m in range(n_maps):
        for row in range(n_rows):
            shares[m, row] = leanings[people[row], m]
        for row in range(n_rows):
            z[m, row] = -_log(odds[m, row])
        for row in range(n_rows):
            clarity[m, row] = _log(1 + odds[m, row]) + z[m, row] / 2
        for row in range(n_rows):
            shares[m, row] += salience * clarity[m, row]
            top[row] = max(top[row], shares[m, row])
    for m in range(n_maps):
        for row in range(n_rows):
            shares[m, row] = _exp(max(shares[m, row] - top[row], -700.0))
            total[row] += shares[m, row]
    for m in range(n_maps):
        for row in range(n_rows):
            shares[m, row] /= total[row]


@_compile
def _score_mixed(
    confidence: Floats, weights: Floats, lapse: float, mixed: Floats, by_mixed: Floats
) -> tuple[float, float]:
    """Return the loss and its slope by the lapse, and write its slopes by the mixed likelihoods."""
    of_guess = np.full(len(weights), 0.5)
    for row in range(len(confidence)):
        of_guess[row] = 1.0 if confidence[row] > 0 else 0.5
    loss = by_lapse = 0.0
    for row in range(len(weights)):
        total = lapse * of_guess[row] + (1 - lapse) * mixed[row]
        loss -= weights[row] * _log(total)
        by_lapse -= weights[row] / total * (of_guess[row] - mixed[row])
        by_mixed[row] = -weights[row] / total * (1 - lapse)
    return loss, by_lapse


@_compile
def compute_mixture_loss(
    maps: Floats,
    triplets: Integers,
    confidence: Floats,
    weights: Floats,
    annotators: Integers,
    leanings: Floats,
    link: tuple[float, float, float, float],
) -> tuple[float, Floats, Floats, Floats]:
    """Return the negative log-likelihood of the model in `_mixture_fit`, and its gradients.

    A plain choice has confidence 0, or `confidence` is empty. `link` is (exponent, lapse, noise, salience).
    The gradients are by `maps`, by `leanings`, and by (log exponent, lapse, log noise, salience).
    """
    exponent, lapse, noise, salience = link
    n_maps = len(maps)
    padded = [_pad(points) for points in maps]
    gradients = [np.zeros_like(points) for points in padded]
    by_leanings = np.zeros_like(leanings)
    near, far, odds, z, clarity, shares, likelihood, by_z, by_noise = [np.empty((n_maps, BLOCK)) for _ in range(9)]
    mixed, by_mixed, by_gate = np.empty(BLOCK), np.empty(BLOCK), np.empty(BLOCK)
    loss = by_exponent = by_lapse = by_log_noise = by_salience = 0.0
    for start in range(0, len(triplets), BLOCK):
        block = slice(start, start + BLOCK)
        rows, given, people = triplets[block], confidence[block], annotators[block]
        n_rows = len(rows)
        for m in range(n_maps):
            _measure(padded[m], rows, near[m], far[m])
            _weigh_odds(n_rows, exponent, near[m], far[m], odds[m])
            _score_in_map(given, n_rows, noise, odds[m], likelihood[m], by_z[m], by_noise[m])
        _share_maps(people, leanings, salience, odds, z, clarity, shares)
        mixed[:] = 0
        for m in range(n_maps):
            for row in range(n_rows):
                mixed[row] += shares[m, row] * likelihood[m, row]
        block_loss, block_by_lapse = _score_mixed(given, weights[block], lapse, mixed, by_mixed)
        loss += block_loss
        by_lapse += block_by_lapse
        for m in range(n_maps):
            for row in range(n_rows):
                by_gate[row] = by_mixed[row] * shares[m, row] * (likelihood[m, row] - mixed[row])
                by_log_noise += by_mixed[row] * shares[m, row] * by_noise[m, row]
                by_salience += by_gate[row] * clarity[m, row]
            for row in range(n_rows):
                by_z[m, row] *= by_mixed[row] * shares[m, row]
                by_z[m, row] += by_gate[row] * salience * (1 / (1 + odds[m, row]) - 0.5)
            for row in range(n_rows):
                by_exponent += by_z[m, row] * z[m, row]
                near[m, row] *= by_z[m, row]
                far[m, row] *= by_z[m, row]
            for row in range(n_rows):
                by_leanings[people[row], m] += by_gate[row]
            _spread(padded[m], rows, near[m], far[m], gradients[m])
    by_maps = np.empty_like(maps)
    for m, item, axis in np.ndindex(maps.shape):
        by_maps[m, item, axis] = gradients[m][item, axis]
    return loss, by_maps, by_leanings, np.array([by_exponent, by_lapse, by_log_noise, by_salience])


@_inline
def _logistic(x: float) -> float:
    return 1 / (1 + _exp(min(max(-x, -700.0), 700.0)))


@_compile
def _score_steps(
    lows: Floats, highs: Floats, weights: Floats, lapse: float, odds: Floats, own: Floats, by_z: Floats
) -> float:
    """`own` comes with each row's signal and precision, and leaves with the loss's slopes by their logarithms."""
    loss = 0.0
    for row in range(len(weights)):
        holds = 1 / (1 + odds[row])
        centre = own[0, row] * (2 * holds - 1)
        low, high = own[1, row] * lows[row], own[1, row] * highs[row]
        below, within = _logistic(low - centre), _logistic(high - centre)
        total = within - below + lapse
        loss -= weights[row] * _log(total)
        by_low = weights[row] / total * below * (1 - below)
        by_high = -weights[row] / total * within * (1 - within)
        by_z[row] = -(by_low + by_high) * own[0, row] * 2 * holds * (1 - holds)
        own[0, row], own[1, row] = -(by_low + by_high) * centre, by_low * low + by_high * high
    return loss


@_compile
def compute_reliability_loss(
    points: Floats,
    triplets: Integers,
    bounds: tuple[Floats, Floats],
    weights: Floats,
    annotators: Integers,
    habits: Floats,
    link: tuple[float, float],
) -> tuple[float, Floats, Floats, float]:
    """Return the negative log-likelihood of the model in `_reliability_fit`, and its gradients.

    `habits` has each annotator's signal and precision, and `link` is (exponent, lapse).
    The gradients are by `points`, by log `habits`, and by log exponent.
    """
    exponent, lapse = link
    padded = _pad(points)
    gradient, by_habits = np.zeros_like(padded), np.zeros_like(habits)
    near, far, odds, by_z, own = (
        np.empty(BLOCK),
        np.empty(BLOCK),
        np.empty(BLOCK),
        np.empty(BLOCK),
        np.empty((2, BLOCK)),
    )
    loss = by_exponent = 0.0
    for start in range(0, len(triplets), BLOCK):
        block = slice(start, start + BLOCK)
        rows, people = triplets[block], annotators[block]
        _measure(padded, rows, near, far)
        _weigh_odds(len(rows), exponent, near, far, odds)
        for row in range(len(rows)):
            own[0, row], own[1, row] = habits[people[row], 0], habits[people[row], 1]
        loss += _score_steps(bounds[0][block], bounds[1][block], weights[block], lapse, odds, own, by_z)
        for row in range(len(rows)):
            by_exponent -= by_z[row] * _log(odds[row])
            near[row] *= by_z[row]
            far[row] *= by_z[row]
        for row in range(len(rows)):
            by_habits[people[row], 0] += own[0, row]
            by_habits[people[row], 1] += own[1, row]
        _spread(padded, rows, near, far, gradient)
    return loss, gradient[:, : points.shape[1]], by_habits, by_exponent
