"""The recommended map beside t-STE and beside cblearn, by held-out accuracy on real answers."""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

import tercet
from benchmarks.cblearn_comparison import fit_cblearn, install_cblearn
from benchmarks.inputs import find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.recorded_answers import FILES, read_answers
from benchmarks.seeds import repeat
from embedding import TSTE, BayesianMap, metrics
from embedding.observations import Choices
from tercet.answers import Answers

N_SEEDS = 4
# A small set has few answers to test on, and needs more splits.
MORE_SEEDS = {"music": 12, "reptiles": 12, "Salmon": 32}
# The priors were chosen on the first five. The sampler was checked on the next two, and nothing on the last two.
SETS = ("cars", "materials", "shapecolor", "alien-eggs", "music", "food73", "social", "reptiles", "Salmon")
FURTHER_FILES = {"reptiles": "reptiles-and-tools/people.csv", "Salmon": "foreign/salmon-responses.csv.zip"}
OUR_SIZES = (10, 20, 40)
PEER_SIZES = (10, 20, 40, 80, 160)
T_STE_DIMENSIONS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20)
PEERS = [(estimator, n_axes) for estimator in ("TSTE", "SOE", "CKL", "STE") for n_axes in (2, 5)]


@dataclass(frozen=True)
class Split:
    pool: Answers
    test: Answers

    def take(self, per_item: int | None) -> Choices:
        return self.pool.select(np.arange(len(self.pool))[: per_item and per_item * len(self.pool.items)]).to_choices()

    def has(self, per_item: int) -> bool:
        return len(self.pool) >= per_item * len(self.pool.items)

    def score(self, points: np.ndarray) -> float:
        def predict(rows: np.ndarray) -> np.ndarray:
            near, far = np.linalg.norm(points[rows[:, 1:]] - points[rows[:, :1]], axis=2).T
            return 0.5 + np.tanh(far - near) / 2

        return float(self.test.task.mark_hits(self.test.rows, predict).mean())

    def score_model(self, estimator: type[TSTE | BayesianMap], n_axes: int | None, per_item: int | None) -> float:
        model = estimator(n_items=len(self.pool.items), random_state=0).set_params(n_components=n_axes)
        return self.score(model.fit_choices(self.take(per_item)).embedding_)


def split(folder: Path, name: str, seed: int) -> Split:
    answers = tercet.read(folder / (FILES | FURTHER_FILES)[name])
    if answers.has_confidence:
        answers = read_answers(folder, name)
    answers, rng = replace(answers, is_random=None), np.random.default_rng(100 + seed)
    is_held_out = metrics.split_by_query(answers.rows, 0.2, rng)
    return Split(answers.select(rng.permutation(np.flatnonzero(~is_held_out))), answers.select(is_held_out))


def compare_with_t_ste(folder: Path, name: str, seed: int) -> list[float]:
    data = split(folder, name, seed)
    halved = [data.score_model(BayesianMap, None, 40), data.score_model(TSTE, 2, 80)]
    sizes = [min(n_axes, len(data.pool.items)) for n_axes in T_STE_DIMENSIONS]
    on_all = [data.score_model(BayesianMap, None, None), *(data.score_model(TSTE, size, None) for size in sizes)]
    return [*(halved if data.has(80) else [np.nan, np.nan]), *on_all]


def compare_with_peers(folder: Path, python: Path, name: str, seed: int) -> np.ndarray:
    """Return a row of accuracies for us and for each peer, with a column for each size."""
    data = split(folder, name, seed)
    scores = np.full((1 + len(PEERS), len(PEER_SIZES)), np.nan)
    for column, size in enumerate(filter(data.has, PEER_SIZES)):
        if size in OUR_SIZES:
            scores[0, column] = data.score_model(BayesianMap, None, size)
        maps = fit_cblearn(python, PEERS, len(data.pool.items), data.take(size).to_triplets().rows, seed)
        scores[1:, column] = [data.score(points) for points, _ in maps]
    return scores


def describe_need(goal: float, curve: np.ndarray) -> str:
    """The answers per item at which a learning curve reaches the goal, interpolated in their logarithm."""
    if np.isnan(goal):
        return ""
    curve = np.maximum.accumulate(curve[~np.isnan(curve)])
    if goal > curve[-1]:
        return f"over {PEER_SIZES[len(curve) - 1]}"
    if goal < curve[0]:
        return f"under {PEER_SIZES[0]}"
    return f"{np.exp(np.interp(goal, curve, np.log(PEER_SIZES[: len(curve)]))):.0f}"


def print_t_ste_table(folder: Path) -> None:
    columns = ["auto, 40 per item", "2-D t-STE, 80", "auto, all answers", "Best t-STE", "Its dimensions", "Difference"]
    print_header("Against t-STE", "Data", *columns)
    for name in SETS:
        scores = repeat(partial(compare_with_t_ste, folder, name), MORE_SEEDS.get(name, N_SEEDS))
        ours_40, theirs_80, ours, *theirs = scores.mean(axis=0)
        best = int(np.argmax(theirs))
        print_row(name, ours_40, theirs_80, ours, theirs[best], T_STE_DIMENSIONS[best], f"{ours - theirs[best]:+.4f}")


def print_peer_table(folder: Path) -> None:
    python = install_cblearn()
    print_header("Answers per item that cblearn needs", "Data", *(f"To match {size}" for size in OUR_SIZES), "Its best")
    for name in SETS:
        ours, *peers = repeat(partial(compare_with_peers, folder, python, name), N_SEEDS).mean(axis=0)
        # With hindsight, its best method and dimensions for each size of each set.
        best, winners = np.max(peers, axis=0), np.argmax(peers, axis=0)[: len(OUR_SIZES)]
        needs = [f"{describe_need(goal, best)} ({goal:.3f})" for goal in ours if not np.isnan(goal)]
        print_row(name, *needs, ", ".join(f"{PEERS[winner][0]} {PEERS[winner][1]}" for winner in winners[: len(needs)]))


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    data_folder = find_data_folder(__doc__)
    print_t_ste_table(data_folder)
    print_peer_table(data_folder)
