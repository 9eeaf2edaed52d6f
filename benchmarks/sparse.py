"""The sparse embedding at the scale of THINGS, beside a plain PyTorch version, and on the social videos."""

import resource
import time
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

import tercet
from benchmarks.inputs import draw_queries, find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.seeds import describe_spread
from embedding import SPoSE
from embedding._sparse import match_dimensions
from tercet.answers import Answers
from tercet.tasks import ODD_ONE_OUT

N_ANSWERS = 1_460_000
N_DIMENSIONS = 90
# As in Hebart et al. (2020).
TORCH_BATCH, TORCH_RATE, TORCH_PENALTY = 100, 0.001, 0.008
N_SEEDS = 5


def read_truth(folder: Path) -> pd.DataFrame:
    return pd.read_csv(folder / "things" / "vice-embedding.csv", index_col=0, keep_default_na=False)


def simulate(truth: np.ndarray) -> np.ndarray:
    rng, parts = np.random.default_rng(0), []
    for queries in np.array_split(draw_queries(len(truth), N_ANSWERS, rng), 20):
        without = [
            (truth[queries[:, (odd + 1) % 3]] * truth[queries[:, (odd + 2) % 3]]).sum(axis=1) for odd in range(3)
        ]
        odd = (softmax(without, axis=0).cumsum(axis=0)[:2] < rng.random(len(queries))).sum(axis=0)
        parts.append(ODD_ONE_OUT.order_by_role(queries, odd))
    return np.concatenate(parts)


def fit_things(folder: Path) -> list[Any]:
    truth = read_truth(folder)
    rows = simulate(truth.to_numpy())
    SPoSE(2, penalty=1, n_init=1).fit([[0, 1, 2]])
    start = time.perf_counter()
    SPoSE(N_DIMENSIONS, random_state=0).fit(rows, odd_one_out=True)
    alone, start = time.perf_counter() - start, time.perf_counter()
    answers = Answers(ODD_ONE_OUT, truth.index.to_numpy(), rows, np.full(len(rows), np.nan), np.ones(len(rows)))
    found = tercet.fit(answers, "sparse", dimensions=N_DIMENSIONS).coordinates.loc[truth.index]
    whole = time.perf_counter() - start
    test = tercet.read(folder / "things" / "test.csv")
    points = found.loc[test.items].to_numpy()
    hits = ODD_ONE_OUT.mark_hits(
        test.rows, lambda t: (points[t[:, 0]] * (points[t[:, 1]] - points[t[:, 2]])).sum(axis=1)
    )
    n_matched = int((match_dimensions(truth.to_numpy(), found.to_numpy()) > 0.8).sum())
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1_000
    return [f"{hits.mean():.4f}", found.shape[1], n_matched, megabytes, alone, whole]


def time_torch_epoch(folder: Path) -> float:
    import torch

    truth = read_truth(folder).to_numpy()
    rows = torch.from_numpy(simulate(truth)).long()
    points = torch.nn.Parameter(0.1 + 0.01 * torch.randn(len(truth), N_DIMENSIONS))
    optimiser, start = torch.optim.Adam([points], lr=TORCH_RATE), time.perf_counter()
    for batch in rows.split(TORCH_BATCH):
        a, b, c = points[batch].unbind(dim=1)
        dots = torch.stack([(a * b).sum(1), (a * c).sum(1), (b * c).sum(1)], dim=1)
        loss = -dots.log_softmax(dim=1)[:, 0].mean() + TORCH_PENALTY / len(truth) * points.abs().sum()
        optimiser.zero_grad()
        (loss + 0.01 * (-points).relu().sum()).backward()
        optimiser.step()
    return time.perf_counter() - start


def main() -> None:
    folder = find_data_folder(__doc__)
    # Each in a process of its own, so that PyTorch's memory is not counted.
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        *quality, alone, whole = pool.apply(fit_things, [folder])
        epoch = pool.apply(time_torch_epoch, [folder])
    columns = ["Accuracy on real answers", "Dimensions kept", "Of 42, at r > 0.8", "Peak MB"]
    print_header("Simulated THINGS", *columns, "SPoSE.fit", "tercet.fit", "PyTorch epoch")
    print_row(*quality, *(f"{seconds:.0f} s, {seconds / epoch:.2f} epochs" for seconds in (alone, whole, epoch)))

    answers = tercet.read(folder / "social" / "answers.csv")
    print_header("Social videos", "Method", "Held-out accuracy", "Dimensions")
    for method, size in [("sparse", None), ("tste", 5)]:
        results = [tercet.fit(answers, method, dimensions=size, seed=seed) for seed in range(N_SEEDS)]
        accuracies = np.array([result.report["held_out"]["accuracy"] for result in results])
        print_row(method, describe_spread(accuracies, 4), sorted(result.coordinates.shape[1] for result in results))


if __name__ == "__main__":
    main()
