"""Whether comparisons say what is true: intervals and personal weights."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

import tercet
from benchmarks.coverage import estimate_regions
from benchmarks.crowds import draw_people, simulate
from benchmarks.inputs import find_data_folder
from benchmarks.markdown import print_header, print_row
from benchmarks.seeds import describe_spread, repeat
from tercet.answers import Answers
from tercet.figures.ellipses import measure_ellipses
from tercet.item_models import ItemModel
from tercet.methods import METHODS
from tercet.statistics.groups import measure_shifts
from tercet.statistics.held_out import score_held_out
from tercet.statistics.models import score_models
from tercet.tasks import CHOICE, ODD_ONE_OUT, SLIDER, Task

N_ITEMS = 20
Grouped = Callable[[np.random.Generator], Answers]


@cache
def read(path: Path) -> Answers:
    return tercet.read(path)


def cover_models(task: Task, n_people: int, seed: int) -> list[bool]:
    """Whether the intervals of a model's accuracy, and of its lead, hold the values of 300 other people."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(N_ITEMS, 2))
    models = {
        name: ItemModel(np.arange(N_ITEMS), truth + blur * rng.normal(size=truth.shape), "euclidean")
        for name, blur in [("a", 0.3), ("b", 0.4)]
    }
    own, others = (
        score_models(simulate(task, draw_people(truth, n, 0.5, rng), *size, rng), models)
        for n, size in [(n_people, (400, 4)), (300, (3_400, 10))]
    )
    (difference,), true = own.differences, {name: others.models[name].accuracy for name in models}
    lead = true[difference.models[0]] - true[difference.models[1]]
    return [
        low <= value <= high
        for value, (low, high) in [(true["a"], own.models["a"].interval), (lead, difference.interval)]
    ]


def cover_scale(seed: int) -> float:
    rng, method = np.random.default_rng(seed), METHODS["tste"]
    truth, parameters = rng.normal(size=(N_ITEMS, 1)), {"n_components": 1, "random_state": seed}
    own, others = (
        simulate(CHOICE, draw_people(truth, n, 0.3, rng), *size, rng)
        for n, size in [(20, (600, 3)), (300, (3_400, 10))]
    )
    points, true = (method.fit_quietly(answers, parameters, lambda _: None).embedding_ for answers in (own, others))
    radii = measure_ellipses(estimate_regions(own, points, seed))[:, 0]
    return float(np.mean(np.abs(measure_shifts(true, points))[:, 0] <= radii))


def gain_from_weights(make: Callable[[np.random.Generator], Answers], n_axes: int, seed: int) -> list[float]:
    answers, parameters = (
        make(np.random.default_rng(seed)).standardise(),
        {"n_components": n_axes, "random_state": seed},
    )
    common, personal = (
        score_held_out(METHODS[name], answers, parameters, seed, lambda _: None).score for name in ("tste", "personal")
    )
    assert common
    assert personal
    return [common.accuracy, personal.accuracy - common.accuracy]


def take(path: Path, _: np.random.Generator) -> Answers:
    return read(path)


def shuffle_people(path: Path, rng: np.random.Generator) -> Answers:
    answers = read(path)
    assert answers.annotators is not None
    return replace(answers, annotators=rng.permutation(answers.annotators))


def ask_alike(rng: np.random.Generator) -> Answers:
    return simulate(CHOICE, draw_people(rng.normal(size=(N_ITEMS, 2)), 40, 0, rng), 2_000, 2, rng)


def main() -> None:
    folder = find_data_folder(__doc__)
    shapes, eggs = folder / "shapecolor.csv", folder / "alien-eggs/triplets.csv"
    print_header("95% intervals of models", "Task", "People", "Accuracy", "Paired difference")
    for task, n_people in [(SLIDER, 12), (CHOICE, 40), (ODD_ONE_OUT, 20)]:
        print_row(task.name, n_people, *repeat(partial(cover_models, task, n_people), 300).mean(axis=0))
    print(f"\nThe intervals of a scale cover {repeat(cover_scale, 40).mean():.3f}.")

    print_header("Personal weights", "Answers", "Dimensions", "t-STE", "Gain", "Lowest gain")
    sources: list[tuple[str, Grouped, int]] = [
        *(("shapecolor", partial(take, shapes), n_axes) for n_axes in (2, 3, 4, 6)),
        ("shapecolor, answers dealt to people at random", partial(shuffle_people, shapes), 4),
        ("alien-eggs", partial(take, eggs), 2),
        ("simulated people who are alike", ask_alike, 2),
    ]
    for title, source, n_axes in sources:
        common, gains = repeat(partial(gain_from_weights, source, n_axes), 10).T
        print_row(title, n_axes, common.mean(), describe_spread(gains), gains.min())


if __name__ == "__main__":
    main()
