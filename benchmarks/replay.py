"""Adaptive against random queries on recorded real answers, with the same 2-D estimator on both sides."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.inputs import find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.recorded_answers import (
    FILES,
    Rule,
    choose_as_the_site_does,
    choose_at_random,
    read_answers,
    replay,
    score,
)
from benchmarks.seeds import describe_spread, repeat

N_SEEDS = 16
# The rules were selected with lower seeds.
FIRST_SEED = 100
BUDGET = 3_200
RANDOM_SIZES = (BUDGET, 4_800, 6_400)
GROUPS = {
    "Mean of the sets that chose the rule": ["food73", "materials", "cars", "shapecolor"],
    "Mean of the other sets": ["alien-eggs", "music", "social"],
    "Mean of all plain choices": [name for name in FILES if "vote shares" not in name],
}


def score_rule(folder: Path, rule: Rule, sizes: Sequence[int], seed: int) -> list[list[float]]:
    steps = (replay(read_answers(folder, name), rule, sizes, FIRST_SEED + seed) for name in FILES)
    return [[score(known, test, seed) for known, test in of_set] for of_set in steps]


def main() -> None:
    folder = find_data_folder(__doc__)
    random = repeat(partial(score_rule, folder, choose_at_random, RANDOM_SIZES), N_SEEDS)
    adaptive = repeat(partial(score_rule, folder, choose_as_the_site_does, [BUDGET]), N_SEEDS)
    by_set = dict(zip(FILES, np.concatenate([adaptive, random], axis=2).swapaxes(0, 1), strict=True))
    by_set |= {title: np.mean([by_set[name] for name in names], axis=0) for title, names in GROUPS.items()}
    sizes = (f"Random, {size:,}" for size in RANDOM_SIZES)
    print_header("Held-out accuracy", "Set", f"Adaptive, {BUDGET:,}", *sizes, "Gain at equal cost")
    for name, table in by_set.items():
        print_row(name, *(f"{mean:.4f}" for mean in table.mean(axis=0)), describe_spread(table[:, 0] - table[:, 1], 4))


if __name__ == "__main__":
    main()
