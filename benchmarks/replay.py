"""Adaptive against random queries on recorded real answers, with the same 2-D estimator on both sides."""

from functools import partial
from pathlib import Path

from benchmarks.inputs import find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.recorded_answers import (
    FILES,
    MAX_POOL,
    Rule,
    choose_as_the_site_does,
    choose_at_random,
    read_answers,
    replay,
    score,
)
from benchmarks.seeds import repeat

N_SEEDS = 16
# The rules were selected with lower seeds.
FIRST_SEED = 100
PER_ITEM = (5, 7, 10, 15, 25, 40)


def score_rule(folder: Path, name: str, rule: Rule, seed: int) -> list[float]:
    """Only up to half of the recorded answers, since a rule needs some to choose from."""
    answers = read_answers(folder, name)
    most = min(0.8 * len(answers), MAX_POOL) / 2
    sizes = [size for per_item in PER_ITEM if (size := per_item * len(answers.items)) <= most]
    return [score(known, test, seed) for known, test in replay(answers, rule, sizes, FIRST_SEED + seed)]


def main() -> None:
    folder = find_data_folder(__doc__)
    print_header("Gain over random queries in points, with its standard error", "Answers per item", *map(str, PER_ITEM))
    for name in FILES:
        adaptive, random = (
            repeat(partial(score_rule, folder, name, rule), N_SEEDS)
            for rule in (choose_as_the_site_does, choose_at_random)
        )
        gains = 100 * (adaptive - random)
        print_row(name, *(f"{gain.mean():.1f} ± {gain.std(ddof=1) / N_SEEDS**0.5:.1f}" for gain in gains.T))


if __name__ == "__main__":
    main()
