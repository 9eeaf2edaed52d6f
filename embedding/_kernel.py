"""The compiled loops of the losses that need logarithms. `_losses` defines z and q.

Each `score_` function returns the loss of some rows, and overwrites `near` and `far` with its derivatives by them.
The loops look nothing up, so the processor runs them on several rows at once. They share a file because numba's cache
does not notice a change to a function in another.
"""

import math

import numpy as np

from embedding._jit import compiled, inlined
from embedding._types import Floats, Integers

GAUSSIAN = 0.0
# Rows per pass, so that the intermediate results stay in the processor's fastest cache.
_CHUNK = 512
_NO_BOUND = 1e6

_LOG_2 = math.log(2)
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@inlined
def _log(x: float) -> float:
    """The C library's log is a call, which keeps a loop scalar. This one is good to 1e-12, for x > 0."""
    bits = np.float64(x).view(np.int64)
    power = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (power << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    t = s * s
    artanh = s * (1 + t * (1 / 3 + t * (1 / 5 + t * (1 / 7 + t * (1 / 9 + t * (1 / 11 + t / 13))))))
    return np.int32(power) * _LOG_2 + 2 * artanh


@inlined
def _exp(x: float) -> float:
    """As `_log`, for |x| up to 700."""
    power = np.floor(x / _LOG_2 + 0.5)
    r = x - power * _LOG_2
    tail = 1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * (1 / 362880 + r / 3628800))))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * tail))))
    return series * np.int64((np.int64(np.int32(power)) + 1023) << 52).view(np.float64)


@compiled
def _compute_odds(exponent: float, near: Floats, far: Floats, odds: Floats) -> None:
    """Write exp(-z), the odds against each row, and turn `near` and `far` into the derivatives of z by them."""
    if exponent == 1:
        for row in range(len(near)):
            inverse = 1 / ((1 + near[row]) * (1 + far[row]))
            by_near, by_far = (1 + far[row]) * inverse, (1 + near[row]) * inverse
            odds[row] = (1 + near[row]) * by_far
            near[row], far[row] = -by_near, by_far
    elif exponent == GAUSSIAN:
        for row in range(len(near)):
            odds[row] = _exp(min(max(near[row] - far[row], -700.0), 700.0))
            near[row], far[row] = -1, 1
    else:
        for row in range(len(near)):
            inverse = 1 / ((1 + near[row]) * (1 + far[row]))
            by_near, by_far = (1 + far[row]) * inverse, (1 + near[row]) * inverse
            odds[row] = _exp(min(max(exponent * _log((1 + near[row]) * by_far), -700.0), 700.0))
            near[row], far[row] = -exponent * by_near, exponent * by_far


@compiled
def score_choices(weights: Floats, exponent: float, near: Floats, far: Floats) -> float:
    """The sum of -w log q."""
    odds, loss = np.empty(_CHUNK), 0.0
    for start in range(0, len(weights), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        weight, by_near, by_far = weights[chunk], near[chunk], far[chunk]
        _compute_odds(exponent, by_near, by_far, odds)
        for row in range(len(weight)):
            loss += weight[row] * _log(1 + odds[row])
            by_z = -weight[row] * odds[row] / (1 + odds[row])
            by_near[row] *= by_z
            by_far[row] *= by_z
    return loss


@compiled
def score_confidence(confidence: Floats, weights: Floats, exponent: float, near: Floats, far: Floats) -> float:
    """The sum of w (p - q)^2."""
    odds, loss = np.empty(_CHUNK), 0.0
    for start in range(0, len(weights), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        given, weight, by_near, by_far = confidence[chunk], weights[chunk], near[chunk], far[chunk]
        _compute_odds(exponent, by_near, by_far, odds)
        for row in range(len(weight)):
            holds = 1 / (1 + odds[row])
            error = holds - given[row]
            loss += weight[row] * error * error
            by_z = 2 * weight[row] * error * holds * (1 - holds)
            by_near[row] *= by_z
            by_far[row] *= by_z
    return loss


@inlined
def _logistic(x: float) -> float:
    return 1 / (1 + _exp(min(max(-x, -700.0), 700.0)))


@compiled
def score_reliability(
    confidence: Floats,
    weights: Floats,
    annotators: Integers,
    personal: Floats,
    link: tuple[float, float, float],
    near: Floats,
    far: Floats,
    by_log_personal: Floats,
    by_log_exponent: Floats,
) -> float:
    """The negative log-likelihood of the model in `_reliability_fit`.

    `personal` has each annotator's signal and precision, and `link` is (exponent, lapse, half a step of the slider).
    A plain choice has confidence NaN, or `confidence` is empty. Derivatives are added to the last two arguments.
    """
    exponent, lapse, half_step = link
    odds, signals, precisions = np.empty(_CHUNK), np.empty(_CHUNK), np.empty(_CHUNK)
    lows, highs = np.zeros(_CHUNK), np.full(_CHUNK, _NO_BOUND)
    loss = by_exponent = 0.0
    for start in range(0, len(weights), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        given, weight, people = confidence[chunk], weights[chunk], annotators[chunk]
        by_near, by_far = near[chunk], far[chunk]
        _compute_odds(exponent, by_near, by_far, odds)
        for row in range(len(given)):
            # NaN fails both comparisons, which gives a plain choice its bounds.
            size = 2 * given[row] - 1
            lows[row] = size - half_step if size >= 0 else 0
            highs[row] = size + half_step if size < 1 - half_step else _NO_BOUND
        for row in range(len(weight)):
            signals[row], precisions[row] = personal[people[row], 0], personal[people[row], 1]
        for row in range(len(weight)):
            holds = 1 / (1 + odds[row])
            centre = signals[row] * (2 * holds - 1)
            low, high = precisions[row] * lows[row], precisions[row] * highs[row]
            below, within = _logistic(low - centre), _logistic(high - centre)
            likelihood = within - below + lapse
            loss -= weight[row] * _log(likelihood)
            by_low = weight[row] / likelihood * below * (1 - below)
            by_high = -weight[row] / likelihood * within * (1 - within)
            by_z = -(by_low + by_high) * signals[row] * 2 * holds * (1 - holds)
            by_exponent -= by_z * _log(odds[row])
            by_near[row] *= by_z
            by_far[row] *= by_z
            # From here on, these two hold the derivatives by their logarithms.
            signals[row], precisions[row] = -(by_low + by_high) * centre, by_low * low + by_high * high
        for row in range(len(weight)):
            by_log_personal[people[row], 0] += signals[row]
            by_log_personal[people[row], 1] += precisions[row]
    by_log_exponent[0] += by_exponent
    return loss


@compiled
def _compute_probabilities(
    exponent: float, sharpness: Floats, near: Floats, far: Floats, z: Floats, holds: Floats
) -> None:
    """Write a mixture's z and q for one map, and turn `near` and `far` into the derivatives of z by them."""
    for row in range(len(near)):
        inverse = 1 / ((exponent + near[row]) * (exponent + far[row]))
        by_near, by_far = (exponent + far[row]) * inverse, (exponent + near[row]) * inverse
        slope = exponent * sharpness[row]
        z[row] = min(max(slope * _log((exponent + far[row]) * by_near), -700.0), 700.0)
        near[row], far[row] = -slope * by_near, slope * by_far
    for row in range(len(near)):
        holds[row] = 1 / (1 + _exp(-z[row]))


@compiled
def _apply_salience(n_rows: int, salience: float, z: Floats, holds: Floats, log_cosh: Floats, shares: Floats) -> None:
    """Write log(2 cosh(z / 2)), multiply the shares by its exponential to the power of the salience, and rescale."""
    top, total = np.full(n_rows, -1e300), np.zeros(n_rows)
    for m in range(len(z)):
        for row in range(n_rows):
            log_cosh[m, row] = abs(z[m, row]) / 2 - _log(max(holds[m, row], 1 - holds[m, row]))
            top[row] = max(top[row], salience * log_cosh[m, row])
    for m in range(len(z)):
        for row in range(n_rows):
            shares[m, row] *= _exp(max(salience * log_cosh[m, row] - top[row], -700.0))
            total[row] += shares[m, row]
    for row in range(n_rows):
        total[row] = 1 / total[row]
    for m in range(len(z)):
        for row in range(n_rows):
            shares[m, row] *= total[row]


@compiled
def _compute_likelihoods(
    confidence: Floats,
    n_rows: int,
    precision: Floats,
    holds: Floats,
    likelihood: Floats,
    by_z: Floats,
    by_noise: Floats,
) -> None:
    """Write each row's likelihood under one map, and its derivatives by z and by log(noise)."""
    for row in range(n_rows):
        likelihood[row], by_z[row] = holds[row], holds[row] * (1 - holds[row])
    for row in range(len(confidence)):
        residual = (confidence[row] - holds[row]) * precision[row]
        density = _exp(max(-residual * residual / 2, -700.0)) * precision[row] * (2 * math.pi) ** -0.5
        is_given = confidence[row] > 0
        likelihood[row] = density if is_given else likelihood[row]
        by_z[row] *= density * residual * precision[row] if is_given else 1
        by_noise[row] = density * (residual * residual - 1) if is_given else 0


@compiled
def _score_with_lapse(
    confidence: Floats, weights: Floats, lapse: Floats, mixed: Floats, by_mixed: Floats, by_lapse: Floats
) -> float:
    """Return the loss, and write its derivatives by each row's mixed likelihood and lapse."""
    of_guess = np.full(len(weights), 0.5)
    for row in range(len(confidence)):
        of_guess[row] = 1.0 if confidence[row] > 0 else 0.5
    loss = 0.0
    for row in range(len(weights)):
        total = lapse[row] * of_guess[row] + (1 - lapse[row]) * mixed[row]
        loss -= weights[row] * _log(total)
        by_total = -weights[row] / total
        by_lapse[row] = by_total * (of_guess[row] - mixed[row])
        by_mixed[row] = by_total * (1 - lapse[row])
    return loss


@compiled
def _add_by_annotator(annotators: Integers, values: Floats, totals: Floats) -> None:
    """Sum each run of one annotator's rows first, since every addition to memory would wait for the one before."""
    if len(totals) == 1:
        total = 0.0
        for row in range(len(annotators)):
            total += values[row]
        totals[0] += total
        return
    current, total = annotators[0], 0.0
    for row in range(len(annotators)):
        if annotators[row] != current:
            totals[np.uint32(current)] += total
            current, total = annotators[row], 0.0
        total += values[row]
    totals[current] += total


@compiled
def score_mixture(
    confidence: Floats,
    weights: Floats,
    annotators: Integers,
    personal: Floats,
    link: tuple[float, float],
    has_salience: bool,
    near: Floats,
    far: Floats,
    by_personal: Floats,
    by_link: Floats,
) -> float:
    """The negative log-likelihood of the model in `_mixture_fit`. `near` and `far` have a row for each map.

    A plain choice has confidence 0, or `confidence` is empty. A row of `personal` has an annotator's preference for
    each map, and their lapse, sharpness and noise. `link` is (exponent, salience). The derivatives by (the logits of
    the preferences, lapse, log sharpness, log noise) and by (log exponent, salience) are added to the last two
    arguments. Without `has_salience`, which is costly, the salience counts as a constant 0.
    """
    exponent, salience = link
    n_maps = len(near)
    z, holds, log_cosh, shares, likelihood, by_z, by_noise = [np.zeros((n_maps, _CHUNK)) for _ in range(7)]
    mixed, by_mixed, by_logit = np.empty(_CHUNK), np.empty(_CHUNK), np.empty((n_maps, _CHUNK))
    lapse, sharpness, precision, by_lapse, by_log_sharpness, by_log_noise = [np.empty(_CHUNK) for _ in range(6)]
    loss = by_exponent = by_salience = 0.0
    for start in range(0, len(weights), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        given, people = confidence[chunk], annotators[chunk]
        n_rows = len(people)
        for row in range(n_rows):
            person = np.uint32(people[row])
            lapse[row], sharpness[row] = personal[person, n_maps], personal[person, n_maps + 1]
            by_log_sharpness[row] = by_log_noise[row] = 0
        for row in range(len(given)):
            precision[row] = 1 / personal[np.uint32(people[row]), n_maps + 2]
        for m in range(n_maps):
            _compute_probabilities(exponent, sharpness, near[m][chunk], far[m][chunk], z[m], holds[m])
            _compute_likelihoods(given, n_rows, precision, holds[m], likelihood[m], by_z[m], by_noise[m])
            for row in range(n_rows):
                shares[m, row] = personal[np.uint32(people[row]), m]
        if has_salience:
            _apply_salience(n_rows, salience, z, holds, log_cosh, shares)
        for row in range(n_rows):
            mixed[row] = shares[0, row] * likelihood[0, row]
        for m in range(1, n_maps):
            for row in range(n_rows):
                mixed[row] += shares[m, row] * likelihood[m, row]
        loss += _score_with_lapse(given, weights[chunk], lapse, mixed, by_mixed, by_lapse)
        for m in range(n_maps):
            by_near, by_far = near[m][chunk], far[m][chunk]
            for row in range(n_rows):
                by_likelihood = by_mixed[row] * shares[m, row]
                by_logit[m, row] = by_likelihood * (likelihood[m, row] - mixed[row])
                by_z[m, row] *= by_likelihood
                by_log_noise[row] += by_likelihood * by_noise[m, row]
            if has_salience:
                for row in range(n_rows):
                    by_salience += by_logit[m, row] * log_cosh[m, row]
                    by_z[m, row] += by_logit[m, row] * salience * (holds[m, row] - 0.5)
            for row in range(n_rows):
                by_exponent += by_z[m, row] * (z[m, row] + exponent * (by_near[row] + by_far[row]))
                by_log_sharpness[row] += by_z[m, row] * z[m, row]
                by_near[row] *= by_z[m, row]
                by_far[row] *= by_z[m, row]
        # The first map's derivatives are left to the caller, since an annotator's sum to 0.
        for m in range(1, n_maps):
            _add_by_annotator(people, by_logit[m], by_personal[:, m])
        _add_by_annotator(people, by_lapse, by_personal[:, n_maps])
        _add_by_annotator(people, by_log_sharpness, by_personal[:, n_maps + 1])
        if len(given):
            _add_by_annotator(people, by_log_noise, by_personal[:, n_maps + 2])
    by_link[0] += by_exponent
    by_link[1] += by_salience
    return loss
