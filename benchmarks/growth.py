"""How time and memory grow. Each memory figure is the peak of a process of its own, input and imports included."""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import embedding
from benchmarks.inputs import draw_queries
from benchmarks.markdown import print_header, print_row

METHODS = ["TSTE", "TSPTE", "AnnotatorReliability", "MVTE", "AnnotatorMixture"]
CHUNK = 100_000


def measure(method: str, n_items: int, n_triplets: int) -> tuple[float, float, float]:
    """Return the seconds of one fit, the peak memory in GB, and the accuracy on new answers."""
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(n_items, 2))

    def answer(count: int) -> tuple[np.ndarray, np.ndarray]:
        queries = draw_queries(n_items, count, rng)
        return embedding.simulation.answer_queries(truth, queries, noise=0.1, slider=True, random_state=rng)

    triplets, confidence = np.empty((n_triplets, 3), dtype=np.int64), np.empty(n_triplets)
    for start in range(0, n_triplets, CHUNK):
        triplets[start : start + CHUNK], confidence[start : start + CHUNK] = answer(CHUNK)
    extra = {"annotators": rng.integers(500, size=n_triplets)} if method.startswith("Annotator") else {}
    model = getattr(embedding, method)(random_state=0)
    # Loads the compiled code.
    model.fit(draw_queries(10, 5_000, rng), confidence[:5_000])
    started = time.perf_counter()
    model.fit(triplets, confidence, **extra)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1_024) / 1e9
    return seconds, peak, model.score(*answer(CHUNK))


def measure_apart(method: str, n_items: int, n_triplets: int) -> tuple[float, float, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, method, n_items, n_triplets).result()


def main() -> None:
    sizes = [(1_000, 10**5), (1_000, 10**6), (10_000, 10**6), (10_000, 10**7)]
    columns = ["1,000 items: 1M / 100k", "10,000 items: 10M / 1M", "Time at 10M", "Memory at 10M", "Accuracy at 10M"]
    print_header("Growth", "Method", *columns)
    for method in METHODS:
        results = [measure_apart(method, *size) for size in sizes]
        ratios = [f"{results[index + 1][0] / results[index][0]:.1f}" for index in (0, 2)]
        seconds, peak, accuracy = results[-1]
        print_row(method, *ratios, f"{seconds:.0f} s", f"{peak:.2f} GB", accuracy)


if __name__ == "__main__":
    main()
