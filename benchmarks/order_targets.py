"""Rankings, ratings and arrangements on real answers, and the time that each task takes."""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

import tercet
from benchmarks.markdown import print_header, print_row
from benchmarks.order_crowds import Person, ask
from tercet.analyses.fits import sample_maps
from tercet.answers import Answers
from tercet.judgements import Judgements
from tercet.methods import METHODS
from tercet.statistics.held_out import score_held_out
from tercet.statistics.rdms import collect_own_rdms
from tercet.tasks import TASKS

N_ITEMS = 60


def ignore(_: float) -> None:
    pass


def predict_triplets(answers: Answers, data: Path, seed: int) -> tuple[float, float]:
    """The shares of shapecolor's triplets that the map and the plain means predict."""
    target, closer, farther = pd.read_csv(data / "shapecolor.csv")[["target", "closer", "farther"]].to_numpy().T
    judged = Judgements.of(answers)
    values, numbers = judged.values, judged.number_pairs()[1]
    if not answers.task.scales_by_person:
        values = values / np.sqrt(np.bincount(judged.units, values**2))[judged.units]
    of_map = pdist(sample_maps(answers.standardise(), None, seed, ignore).embedding_)
    squares = map(squareform, [of_map, np.bincount(numbers, values)])
    first, second = (np.mean(np.sign(one[target, farther] - one[target, closer]) + 1) / 2 for one in squares)
    return float(first), float(second)


def correlate_with_meadows(data: Path) -> tuple[float, float]:
    """Of the map's distances, and of the person's own matrix."""
    path = data / "foreign" / "meadows-trials.json"
    answers, download = tercet.read(path), json.loads(path.read_text())
    order = pd.Index([stimulus["name"] for stimulus in download["stimuli"]]).get_indexer(answers.items)
    theirs = squareform(squareform(download["rdm"])[np.ix_(order, order)])
    of_map = pdist(sample_maps(answers.standardise(), None, 0, ignore).embedding_)
    direct = collect_own_rdms(answers, answers.items.tolist(), str, str).vectors[0]
    return float(np.corrcoef(theirs, of_map)[0, 1]), float(np.corrcoef(theirs, direct)[0, 1])


def compare_with_tste(answers: Answers) -> list[float]:
    """Mean held-out accuracies on the same screens."""
    rivals = [("auto", {}), *(("tste", {"n_components": n_axes}) for n_axes in (2, 3, 5, 8))]
    means = []
    for name, size in rivals:
        found = [
            score_held_out(METHODS[name], answers, size | {"random_state": seed}, seed, ignore) for seed in range(10)
        ]
        means.append(float(np.mean([one.score.accuracy for one in found if one.score])))
    return means


def time_task(name: str, factor: int, folder: Path) -> list[float]:
    """The number of answers in a default study times the factor, and the seconds to read them and to fit them."""
    task, rng = TASKS[name], np.random.default_rng(0)
    assert task.procedure
    lengths = {"trials_per_annotator": 100, "answers_per_query": 5} | dict(task.procedure.defaults)
    n_each, n_repeats = lengths["trials_per_annotator"], lengths["answers_per_query"]
    n_queries = min(task.count_usual_queries(N_ITEMS, 40), task.count_queries(N_ITEMS))
    people = [Person(rng.normal(size=(N_ITEMS, 3)))] * (factor * n_queries * n_repeats // n_each)
    ask(task, N_ITEMS, people, n_each, rng, n_repeats).to_frame().to_csv(path := folder / "a.csv", index=False)
    started = perf_counter()
    answers = tercet.read(path, task=name)
    read = perf_counter()
    tercet.fit(answers)
    return [len(answers), read - started, perf_counter() - read]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data, rng = parser.parse_args().data, np.random.default_rng(0)
    print_header(
        "Predicting shapecolor.csv", "From", "Map, worst of 10 seeds", "Means", "Map of three", "Means of three"
    )
    for name in ("ratings", "arrangements"):
        answers = tercet.read(data / f"shapecolor-{name}.csv")
        threes = [answers.select(np.isin(answers.number_people(), rng.permutation(20)[:3])) for _ in range(40)]
        of_all = np.min([predict_triplets(answers, data, seed) for seed in range(10)], axis=0)
        print_row(name, *of_all, *np.mean([predict_triplets(three, data, 0) for three in threes], axis=0))
    print_header("Held-out rankings of animals", "Recommended", "t-STE, 2-D", "3-D", "5-D", "8-D")
    print_row(*compare_with_tste(tercet.read(data / "animals-ranked.csv").standardise()))
    print_header("Correlation with Meadows' distances", "Map", "Own matrix")
    print_row(*correlate_with_meadows(data))
    print_header(f"Seconds for {N_ITEMS} items", "Task", "Answers", "Read", "Fit", "Ten times as many", "Read", "Fit")
    with TemporaryDirectory() as folder:
        for name in ("rank", "select", "rating", "arrangement"):
            print_row(name, *time_task(name, 1, Path(folder)), *time_task(name, 10, Path(folder)))


if __name__ == "__main__":
    main()
