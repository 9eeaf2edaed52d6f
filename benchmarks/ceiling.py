"""Whether the two ends of the noise ceiling hold the accuracy of the true map, and how far apart they are."""

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.crowds import simulate
from benchmarks.markdown import print_header, print_row
from tercet.statistics.ceiling import CeilingScore, score_against_ceiling
from tercet.tasks import CHOICE, ODD_ONE_OUT, SLIDER, Task

N_ITEMS = 30
N_PEOPLE = 20
N_QUERIES = 200
N_SEEDS = 200


def score_true_map(task: Task, per_query: int, seed: int, n_queries: int = N_QUERIES) -> CeilingScore:
    """Everyone sees the same map, with noise, and a fifth of the answers are guesses."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(N_ITEMS, 2))
    answers = simulate(task, [(truth, {"guessing": 0.2})] * N_PEOPLE, n_queries, per_query, rng)
    decided, distances = answers.select(answers.is_decided), cdist(truth, truth)

    def predict(triplets: np.ndarray) -> np.ndarray:
        target, closer, farther = triplets.T
        return (distances[target, closer] < distances[target, farther]).astype(float)

    score = score_against_ceiling(decided, task.mark_hits(decided.rows, predict))
    assert score
    return score


def main() -> None:
    print_header(
        "The noise ceiling", "Task", "Answers per query", "Lower end", "True map", "Upper end", "Studies that hold it"
    )
    for task in (CHOICE, SLIDER, ODD_ONE_OUT):
        for per_query in (2, 3, 5, 10, 20):
            scores = [score_true_map(task, per_query, seed) for seed in range(N_SEEDS)]
            low, true, high = np.array([[score.low, score.accuracy, score.high] for score in scores]).T
            is_held = (low <= true) & (true <= high)
            print_row(task.name, str(per_query), low.mean(), true.mean(), high.mean(), is_held.mean())


if __name__ == "__main__":
    main()
