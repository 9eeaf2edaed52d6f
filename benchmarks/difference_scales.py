"""How well difference scaling recovers simulated observers' scales, and how often its 95% intervals hold them."""

from itertools import combinations

import numpy as np

from benchmarks.markdown import print_header, print_row
from embedding import MLDS

N_SEEDS = 200
N_LEVELS = 10
LEVELS = np.linspace(0, 1, N_LEVELS)
# A title, the exponent, sigma, the passes, the observer's faults, and the estimator's lapse rate.
Case = tuple[str, float, float, int, dict[str, float], float | None]


def answer_triads(
    scale: np.ndarray, sigma: float, n_passes: int, rng: np.random.Generator, lapse: float = 0, growth: float = 0
) -> np.ndarray:
    """Every triad, so many times. With `growth`, wider triads are noisier, which the model does not know."""
    low, middle, high = np.tile(list(combinations(range(len(scale)), 3)), (n_passes, 1)).T
    noise = sigma * (1 + growth * (scale[high] - scale[low] - 0.5)) * rng.normal(size=len(low))
    # Rounded, so that an observer without noise guesses between equal steps.
    margins = np.round(scale[high] - 2 * scale[middle] + scale[low] + noise, 12)
    is_guess = (rng.random(len(low)) < lapse) | (margins == 0)
    is_low = np.where(is_guess, rng.random(len(low)) < 0.5, margins > 0)
    return np.column_stack([middle, np.where(is_low, low, high), np.where(is_low, high, low)])


def score(fits: list[MLDS], truth: np.ndarray, sigma: float) -> list[str]:
    inner = slice(1, -1)
    errors = np.array([fit.scale_[inner] - truth[inner] for fit in fits])
    low, high = np.array([fit.scale_interval_[inner] for fit in fits]).transpose(2, 0, 1)
    return [
        f"{np.sqrt(np.mean(errors**2)):.3f}",
        f"{np.mean((low <= truth[inner]) & (truth[inner] <= high)):.1%}",
        f"{np.median([fit.sigma_ for fit in fits]):.3f}",
        f"{np.mean([fit.sigma_interval_[0] <= sigma <= fit.sigma_interval_[1] for fit in fits]):.0%}",
        f"{np.mean([fit.lapse_ > 0 for fit in fits]):.0%}",
        f"{np.mean([fit.is_separated_ for fit in fits]):.0%}",
        f"{np.mean([fit.is_clear_ for fit in fits]):.0%}",
    ]


def fit_crowd(n_people: int, rng: np.random.Generator) -> MLDS:
    """Their scales differ from the square root by a bend that is 0 on average."""
    bends = rng.normal(0, 0.05, (n_people, 1)) * np.sin(np.pi * LEVELS)
    rows = [answer_triads(LEVELS**0.5 + bend, 0.15, 2, rng) for bend in bends]
    return MLDS().fit(np.concatenate(rows), annotators=np.arange(n_people).repeat(len(rows[0])))


def main() -> None:
    print_header(
        "Difference scales",
        "Observer",
        "Error",
        "Coverage",
        "Sigma",
        "Its coverage",
        "With lapses",
        "Separated",
        "Clear",
    )
    cases: list[Case] = [
        *((f"exponent {exponent}", exponent, 0.1, 5, {}, None) for exponent in (0.5, 1, 2)),
        ("one pass", 0.5, 0.1, 1, {}, None),
        ("sigma 0.3", 2, 0.3, 5, {}, None),
        ("no noise", 0.5, 0, 5, {}, None),
        ("no noise, exponent 2", 2, 0, 5, {}, None),
        ("5% guesses", 0.5, 0.1, 5, {"lapse": 0.05}, None),
        ("5% guesses, fitted without", 0.5, 0.1, 5, {"lapse": 0.05}, 0),
        ("noise grows with the triad", 0.5, 0.1, 5, {"growth": 1}, None),
        ("only guesses", 1, 0.1, 5, {"lapse": 1}, None),
    ]
    for title, exponent, sigma, n_passes, faults, lapse in cases:
        generators, truth = map(np.random.default_rng, range(N_SEEDS)), LEVELS**exponent
        fits = [MLDS(lapse=lapse).fit(answer_triads(truth, sigma, n_passes, rng, **faults)) for rng in generators]
        print_row(title, *score(fits, truth, sigma))
    for n_people in (3, 10):
        fits = [fit_crowd(n_people, np.random.default_rng(seed)) for seed in range(N_SEEDS)]
        print_row(f"{n_people} people who differ, pooled", *score(fits, LEVELS**0.5, 0.15))


if __name__ == "__main__":
    main()
