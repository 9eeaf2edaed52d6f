"""Whether the intervals and the test hold for a model that is given by its answers to some of the queries."""

from functools import partial

import numpy as np

from benchmarks.crowds import draw_people, simulate
from benchmarks.markdown import print_header, print_row
from benchmarks.seeds import repeat
from tercet.answers import Answers
from tercet.item_models import AnsweringModel, ItemModel, Model
from tercet.statistics.models import score_models
from tercet.tasks import CHOICE, ODD_ONE_OUT, SLIDER, PickTask

N_ITEMS = 20
GUESSING = 0.3


def put_queries(view: np.ndarray, people: Answers, share: float, rng: np.random.Generator) -> AnsweringModel:
    """It answers this share of the queries one to three times, by its view of the items, and sometimes guesses."""
    task = people.pick_task
    queries = np.unique(task.list_queries(people.rows), axis=0)
    queries = queries[rng.random(len(queries)) < share]
    queries = queries.repeat(rng.integers(1, 4, len(queries)), axis=0)

    def lead(triplets: np.ndarray) -> np.ndarray:
        closer, farther = np.linalg.norm(view[triplets[:, 1:]] - view[triplets[:, :1]], axis=2).T
        return (closer < farther).astype(float)

    picks = task.measure_support(queries, lead).argmax(axis=0)
    picks = np.where(rng.random(len(picks)) < GUESSING, rng.integers(len(task.alternatives), size=len(picks)), picks)
    return AnsweringModel(
        items=people.items,
        rows=np.take_along_axis(queries, task.alternatives[picks], axis=1),
        votes=np.ones(len(queries)),
        conditions=None,
        condition_names=(),
        n_answers=len(queries),
        n_queries=0,
        n_unusable=0,
    )


def cover(task: PickTask, n_people: int, share: float, seed: int) -> list[bool]:
    """Whether the intervals of its accuracy, and of its lead over features, hold the values of 300 other people.

    And whether two runs of one model are called different.
    """
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(N_ITEMS, 2))
    view, blurred = (truth + blur * rng.normal(size=truth.shape) for blur in (0.2, 0.4))
    own, others = (
        simulate(task, draw_people(truth, n, 0.5, rng), *size, rng)
        for n, size in [(n_people, (400, 4)), (300, (3_400, 10))]
    )
    features: dict[str, Model] = {"features": ItemModel(np.arange(N_ITEMS), blurred, "euclidean")}
    found = score_models(own, features | {"answers": put_queries(view, own, share, rng)})
    true = score_models(others, features | {"answers": put_queries(view, others, 1, rng)}).models
    twins = score_models(own, {"a": put_queries(view, own, share, rng), "b": put_queries(view, own, 1, rng)})

    (difference,), (low, high) = found.differences, found.models["answers"].interval
    better, worse = (true[name].accuracy for name in difference.models)
    return [
        low <= true["answers"].accuracy <= high,
        difference.interval[0] <= better - worse <= difference.interval[1],
        twins.differences[0].p_value < 0.05,
    ]


def main() -> None:
    titles = ["Task", "People", "Queries answered", "Accuracy", "Paired difference", "Equal models called different"]
    print_header("95% intervals of a model's answers", *titles)
    for task, n_people, share in [(SLIDER, 12, 0.5), (CHOICE, 40, 0.1), (CHOICE, 5, 0.5), (ODD_ONE_OUT, 20, 0.25)]:
        print_row(task.name, n_people, share, *repeat(partial(cover, task, n_people, share), 300).mean(axis=0))


if __name__ == "__main__":
    main()
