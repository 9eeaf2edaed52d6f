"""Adaptive against random queries on recorded real answers, with the method `auto` on both sides."""

from functools import partial
from pathlib import Path

from benchmarks.inputs import find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.recorded_answers import FILES, MAX_POOL, read_answers, trace_curve
from benchmarks.seeds import repeat

N_SEEDS = 6
# The rule was selected with lower seeds.
FIRST_SEED = 100
# The queries up to each are one batch.
PER_ITEM = (5, 7, 10, 15, 25, 40)


def score_designs(folder: Path, name: str, seed: int) -> list[list[float]]:
    """Only up to half of the recorded answers, since a rule needs some to choose from."""
    answers = read_answers(folder, name)
    most = min(0.8 * len(answers), MAX_POOL) / 2
    per_item = [n for n in PER_ITEM if n * len(answers.items) <= most]
    return [trace_curve(answers, per_item, FIRST_SEED + seed, adapts=adapts) for adapts in (False, True)]


def main() -> None:
    folder = find_data_folder(__doc__)
    print_header("Gain over random queries in points, with its standard error", "Answers per item", *map(str, PER_ITEM))
    for name in FILES:
        scores = repeat(partial(score_designs, folder, name), N_SEEDS)
        gains = 100 * (scores[:, 1] - scores[:, 0])
        print_row(name, *(f"{gain.mean():.1f} ± {gain.std(ddof=1) / N_SEEDS**0.5:.1f}" for gain in gains.T))


if __name__ == "__main__":
    main()
