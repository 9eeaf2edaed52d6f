"""The reliability map on real plain choices: does it predict better, and is a person's reliability a stable trait?"""

from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import tercet
from benchmarks.inputs import find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.recorded_answers import FILES
from benchmarks.seeds import describe_spread, repeat
from embedding import TSTE, AnnotatorReliability, metrics

N_SEEDS = 10
MIN_ANSWERS = 40


def measure(path: Path, seed: int) -> list[float]:
    table = tercet.read(path)
    rows, people = table.rows, np.asarray(table.annotators)

    def fit(mask: np.ndarray) -> AnnotatorReliability:
        return AnnotatorReliability(random_state=seed).fit(rows[mask], annotators=people[mask])

    test, half = metrics.split_by_query(rows, 0.2, seed), metrics.split_by_query(rows, 0.5, seed)
    busy = np.flatnonzero(np.bincount(people) >= MIN_ANSWERS)
    values = [model.reliability_[np.searchsorted(model.annotators_, busy)] for model in (fit(half), fit(~half))]
    plain = TSTE(random_state=seed).fit(rows[~test])
    return [plain.score(rows[test]), fit(~test).score(rows[test]), spearmanr(*values).statistic]


if __name__ == "__main__":
    folder = find_data_folder(__doc__)
    print_header("Real choices", "Set", "t-STE's accuracy", "The reliability map's", "Rank correlation of two halves")
    for name in ("alien-eggs", "shapecolor"):
        print_row(name, *map(describe_spread, repeat(partial(measure, folder / FILES[name]), N_SEEDS).T))
