"""What the LLVM code in the Euclidean geometry buys: whole fits with it, and with the same loops in plain numba."""

import time

import numpy as np

from benchmarks.inputs import draw_queries
from benchmarks.markdown import print_header, print_row
from embedding import TSTE, simulation
from embedding._jit import compiled
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Integers

N_ROUNDS = 5


@compiled
def _measure(points: Floats, rows: Integers, near: Floats, far: Floats) -> None:
    for row in range(len(rows)):
        # Unsigned, so that numba need not check for indices from the end.
        target, closer, farther = np.uint32(rows[row, 0]), np.uint32(rows[row, 1]), np.uint32(rows[row, 2])
        to_closer = to_farther = 0.0
        for axis in range(points.shape[1]):
            to_closer += (points[target, axis] - points[closer, axis]) ** 2
            to_farther += (points[target, axis] - points[farther, axis]) ** 2
        near[row], far[row] = to_closer, to_farther


@compiled
def _add_gradient(points: Floats, rows: Integers, by_near: Floats, by_far: Floats, total: Floats) -> None:
    for row in range(len(rows)):
        target, closer, farther = np.uint32(rows[row, 0]), np.uint32(rows[row, 1]), np.uint32(rows[row, 2])
        for axis in range(points.shape[1]):
            of_closer = 2 * by_near[row] * (points[target, axis] - points[closer, axis])
            of_farther = 2 * by_far[row] * (points[target, axis] - points[farther, axis])
            total[target, axis] += of_closer + of_farther
            total[closer, axis] -= of_closer
            total[farther, axis] -= of_farther


class PlainEuclidean:
    def pad(self, maps: Floats) -> Floats:
        return np.ascontiguousarray(maps)

    def measure(self, maps: Floats, block: TripletSet, near: Floats, far: Floats) -> None:
        _measure(maps[0], block.rows, near[0], far[0])

    def add_gradient(self, maps: Floats, block: TripletSet, by_near: Floats, by_far: Floats, total: Floats) -> None:
        _add_gradient(maps[0], block.rows, by_near[0], by_far[0], total[0])


class PlainTSTE(TSTE):
    _geometry = PlainEuclidean()


def measure_fit(model: TSTE, triplets: np.ndarray) -> tuple[float, float]:
    """Return the seconds per step, since rounding can change the number of steps, and the accuracy."""
    start = time.perf_counter()
    model.fit(triplets)
    return (time.perf_counter() - start) / model.n_iter_, model.score(triplets)


def main() -> None:
    rng = np.random.default_rng(0)
    print_header("t-STE, 200,000 triplets on 1,000 items", "Dimensions", "Plain numba / LLVM", "Accuracy", "Plain")
    for size in (2, 3, 5, 10, 20):
        triplets, _ = simulation.answer_queries(rng.normal(size=(1_000, size)), draw_queries(1_000, 200_000, rng))
        rounds = [
            [measure_fit(estimator(size, random_state=seed), triplets) for estimator in (TSTE, PlainTSTE)]
            for seed in range(N_ROUNDS)
        ]
        # The median leaves out the first round, which compiles.
        (seconds, accuracy), (plain_seconds, plain_accuracy) = np.median(rounds, axis=0)
        print_row(size, f"{plain_seconds / seconds:.1f}", accuracy, plain_accuracy)


if __name__ == "__main__":
    main()
