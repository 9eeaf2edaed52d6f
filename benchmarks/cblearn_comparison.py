"""Our t-STE, SOE, CKL and GNMDS beside cblearn's, with default settings, on the same splits in the same run."""

import subprocess
import tempfile
import time
import venv
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import embedding
import tercet
from benchmarks.inputs import ROOT, draw_queries, find_data_folder
from benchmarks.markdown import print_header, print_row
from embedding import metrics, simulation

N_SEEDS = 5
# Both libraries give their estimators these names.
ESTIMATORS = ("TSTE", "SOE", "CKL", "GNMDS")
REAL_SETS = {
    "cars": "cars/triplets.csv",
    "alien-eggs": "alien-eggs/triplets.csv",
    "Salmon's download": "foreign/salmon-responses.csv.zip",
    "music": "music.csv",
    "food73": "food73.csv",
    "shapecolor": "shapecolor.csv",
    "materials": "materials-train.csv",
}
Split = tuple[int, np.ndarray, np.ndarray]


def install_cblearn() -> Path:
    """cblearn needs NumPy 1, so it gets an environment of its own."""
    folder = ROOT / ".venv" / "cblearn"
    if not folder.exists():
        venv.create(folder, with_pip=True)
    subprocess.run([folder / "bin" / "pip", "install", "--quiet", "cblearn==0.4.0", "numpy<2"], check=True)
    return folder / "bin" / "python"


def fit_cblearn(
    python: Path, estimators: list[tuple[str, int]], n_items: int, triplets: np.ndarray, seed: int
) -> list[tuple[np.ndarray, float]]:
    """Each estimator is a name and a number of dimensions. Return their maps, and the seconds that they took."""
    with tempfile.TemporaryDirectory() as folder:
        job, result = Path(folder, "job.npz"), Path(folder, "result.npz")
        names, dimensions = zip(*estimators, strict=True)
        np.savez(job, triplets=triplets, n_items=n_items, seed=seed, names=names, dimensions=dimensions)
        subprocess.run([python, "-P", Path(__file__).with_name("cblearn_worker.py"), job, result], check=True)
        with np.load(result) as found:
            return [(found[f"arr_{number}"], float(seconds)) for number, seconds in enumerate(found["seconds"])]


def split_real(path: Path) -> Iterator[Split]:
    table = tercet.read(path)
    triplets = table.rows[table.is_decided]
    for seed in range(N_SEEDS):
        test = metrics.split_by_query(triplets, 0.2, seed)
        yield len(table.items), triplets[~test], triplets[test]


def split_simulated() -> Iterator[Split]:
    for seed in range(N_SEEDS):
        rng = np.random.default_rng(seed)
        truth, queries = rng.normal(size=(1, 1_000, 2)), draw_queries(1_000, 120_000, rng)
        triplets, _ = simulation.answer_by_preference(truth, queries, error_rate=0.1, random_state=rng)
        yield 1_000, triplets[:100_000], triplets[100_000:]


def compare(python: Path, estimator: str, name: str, splits: Iterator[Split]) -> None:
    results = []
    for seed, (n_items, train, test) in enumerate(splits):
        [(theirs, their_seconds)] = fit_cblearn(python, [(estimator, 2)], n_items, train, seed)
        start = time.perf_counter()
        ours = getattr(embedding, estimator)(n_items=n_items, random_state=seed).fit(train).embedding_
        seconds = time.perf_counter() - start
        results.append(
            [metrics.triplet_accuracy(ours, test), metrics.triplet_accuracy(theirs, test), seconds, their_seconds]
        )
    accuracy, their_accuracy, seconds, their_seconds = np.mean(results, axis=0)
    cells = [accuracy, their_accuracy, f"{accuracy - their_accuracy:+.4f}", f"{1_000 * seconds:.0f} ms"]
    print_row(name, f"{len(train) / n_items:.0f}", *cells, f"{their_seconds / seconds:.0f}")


def main() -> None:
    folder, python = find_data_folder(__doc__), install_cblearn()
    warnings.filterwarnings("ignore", "Unseen items")
    for estimator in ESTIMATORS:
        # Loads the compiled code.
        getattr(embedding, estimator)().fit(draw_queries(10, 5_000, np.random.default_rng(0)))
        print_header(estimator, "Data", "Triplets per item", "Tercet", "cblearn", "Difference", "Time", "Speed-up")
        for name, path in REAL_SETS.items():
            compare(python, estimator, name, split_real(folder / path))
        if estimator == "TSTE":
            compare(python, estimator, "simulated, 1,000 items", split_simulated())


if __name__ == "__main__":
    main()
