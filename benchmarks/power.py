"""Fits the planner's formula for power to the real test's verdicts on simulated studies.

It writes tercet/statistics/power_formula.json, and takes about ten processor minutes.
`outlook` checks it on real answers.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.optimize import minimize

from benchmarks.markdown import print_header, print_row
from benchmarks.power_crowds import NOISY, TASK_SHARES, draw_numbered, measure_change, try_simulated
from benchmarks.seeds import repeat
from tercet.statistics.power import FORMULA_FILE, Change, Comparison, Formula

# By whether they are paired.
N_STUDIES = {False: 1_200, True: 400}
N_FOLDS = 4
EXPONENTS = {"n_moved": 0.7, "shift": 1.5, "triplets": 0.8, "n_items": -0.3, "repeats": 0}
FACTORS = {"noisy": 0.5, "paired": 1, "own_view": 0.02, "own_view_noisy": 1, "own_view_paired": 0.5, "lost_people": 2}


class Trial(NamedTuple):
    plan: Comparison
    change: Change
    is_noisy: bool
    is_found: bool


def list_trials(verdicts: Sequence[bool], *, is_paired: bool) -> list[Trial]:
    trials = []
    for seed, is_found in enumerate(verdicts):
        plan, maps, crowd, _ = draw_numbered(seed, is_paired=is_paired)
        trials.append(Trial(plan, measure_change(maps), crowd is NOISY, is_found))
    return trials


def predict(formula: Formula, trials: Sequence[Trial]) -> np.ndarray:
    return np.array([formula.find_power(one.plan, one.change, is_noisy=one.is_noisy) for one in trials])


def fit_formula(trials: Sequence[Trial]) -> Formula:
    """By maximum likelihood, with a weak pull towards the start for what the verdicts leave open."""
    start = np.array([*EXPONENTS.values(), *np.log([*FACTORS.values()]), *np.zeros(len(TASK_SHARES))])
    is_found = np.array([one.is_found for one in trials])

    def unpack(numbers: np.ndarray) -> Formula:
        values = [*numbers[: len(EXPONENTS)].tolist(), *np.exp(numbers[len(EXPONENTS) :]).tolist()]
        named = dict(zip([*EXPONENTS, *FACTORS, *TASK_SHARES], values, strict=True))
        tasks = {name: named.pop(name) for name in TASK_SHARES}
        return Formula(tasks=tasks, **named)

    def measure_loss(numbers: np.ndarray) -> float:
        powers = predict(unpack(numbers), trials)
        return -np.log(np.where(is_found, powers, 1 - powers) + 1e-3).sum() + ((numbers - start) ** 2).sum() / 8

    return unpack(minimize(measure_loss, start, method="L-BFGS-B", bounds=[(-8, 4)] * len(start), tol=1e-6).x)


def fit_and_check(trials: list[Trial]) -> None:
    FORMULA_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(fit_formula(trials))) + b"\n")
    folds, powers = np.arange(len(trials)) // 2 % N_FOLDS, np.empty(len(trials))
    for fold in range(N_FOLDS):
        formula = fit_formula([one for one, own in zip(trials, folds, strict=True) if own != fold])
        powers[folds == fold] = predict(formula, trials)[folds == fold]
    is_found, is_paired = np.array([(one.is_found, one.plan.is_paired) for one in trials]).T
    print_header("Simulated studies that the formula was not fitted to", "Paired", "Studies", "Predicted", "Found")
    for paired in (False, True):
        bins = np.where(is_paired == paired, np.digitize(powers, [0.2, 0.5, 0.8, 0.95]), -1)
        for chosen in (bins == number for number in np.unique(bins[bins >= 0])):
            print_row(paired, chosen.sum(), powers[chosen].mean(), is_found[chosen].mean())


if __name__ == "__main__":
    simulated = []
    for is_paired, n_studies in N_STUDIES.items():
        found = repeat(partial(try_simulated, is_paired=is_paired), n_studies)
        simulated += list_trials(found.tolist(), is_paired=is_paired)
    fit_and_check(simulated)
