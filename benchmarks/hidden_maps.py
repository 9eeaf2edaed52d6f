"""Recovering and counting hidden maps, from simulated answers and from shapecolor."""

from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

import tercet
from benchmarks.inputs import draw_queries, find_data_folder, match_maps
from benchmarks.markdown import print_header, print_row
from embedding import MVTE, TSTE, AnnotatorMixture, metrics, selection, simulation

N_SEEDS = 10
ERROR_RATE = 0.05


def simulate(n_maps: int, n_items: int, n_answers: int, seed: int, n_people: int = 1) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(n_maps, n_items, 2))
    shares = rng.dirichlet(np.ones(n_maps), n_people) if n_people > 1 else None
    queries = draw_queries(n_items, n_answers, rng)
    return truth, *simulation.answer_by_preference(truth, queries, shares, error_rate=ERROR_RATE, random_state=rng)


def measure_recovery() -> None:
    print_header("Two hidden maps, no ids: agreement on unseen triplets", "Items", "Answers", "Method", "Mean", "Worst")
    models = {"t-MVTE": MVTE(2), "MVTE": MVTE(2, heavy_tailed=False), "AnnotatorMixture": AnnotatorMixture(2)}
    for n_items, n_answers in [(100, 10_000), (50, 3_000)]:
        for name, model in models.items():
            agreement = []
            for seed in range(N_SEEDS):
                truth, triplets, _ = simulate(2, n_items, n_answers, seed)
                agreement += match_maps(model.set_params(random_state=seed).fit(triplets).embeddings_, truth, triplets)[
                    1
                ]
            print_row(n_items, f"{n_answers:,}", name, np.mean(agreement), min(agreement))


def measure_counting() -> None:
    print_header(f"Number of maps: right of {N_SEEDS}", "Study", "1 map", "2 maps", "3 maps")
    for n_items, n_answers, n_people in [(40, 8_000, 20), (40, 8_000, 1), (40, 4_000, 1)]:
        right = [0, 0, 0]
        for n_maps, seed in np.ndindex(3, N_SEEDS):
            _, triplets, ids = simulate(n_maps + 1, n_items, n_answers, seed, n_people)
            right[n_maps] += selection.choose_n_maps(triplets, annotators=ids, random_state=seed).best == n_maps + 1
        print_row(
            f"{n_items} items, {n_answers:,} answers, {f'{n_people} annotators' if n_people > 1 else 'no ids'}", *right
        )


def measure_shapecolor(folder: Path) -> None:
    table = tercet.read(folder / "shapecolor.csv")
    triplets, ids, numbers = table.rows, np.asarray(table.annotators), np.array(table.items, dtype=int)
    scores, n_separated = [], 0
    for seed in range(N_SEEDS):
        test = metrics.split_by_query(triplets, 0.2, seed)
        mixture = AnnotatorMixture(2, random_state=seed).fit(triplets[~test], annotators=ids[~test])
        singles = [TSTE(size, random_state=seed).fit(triplets[~test]).score(triplets[test]) for size in (2, 4)]
        scores.append([mixture.score(triplets[test], annotators=ids[test]), *singles])
        # A map shows an attribute if every item's three nearest are the three that share its value.
        nearest = [cdist(points, points).argsort(axis=1)[:, 1:4] for points in mixture.embeddings_]
        values = (numbers % 4, numbers // 4)
        n_separated += all(any((value[ranks] == value[:, None]).all() for ranks in nearest) for value in values)
    print_header("shapecolor: held-out accuracy", "Mixture", "t-STE, 2-D", "t-STE, 4-D", "Splits with a map for each")
    print_row(
        *(f"{mean:.3f} ± {spread:.3f}" for mean, spread in zip(np.mean(scores, 0), np.std(scores, 0), strict=True)),
        n_separated,
    )


if __name__ == "__main__":
    measure_shapecolor(find_data_folder(__doc__))
    measure_recovery()
    measure_counting()
