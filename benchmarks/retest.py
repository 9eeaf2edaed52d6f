"""How often the 95% interval of a simulated person's test-retest reliability holds its mean over many such people."""

import numpy as np

from benchmarks.markdown import print_header, print_row
from tercet.answers import Answers
from tercet.statistics.retest import measure_retest
from tercet.tasks import TASKS, Task

N_SEEDS = 300
N_ITEMS = 40


def answer_again(task: Task, n_queries: int, n_repeats: int, noise: float, rng: np.random.Generator) -> Answers:
    """One person sees the items in a plane, each displaced afresh on every screen. Each repeat is a session."""
    truth = np.random.default_rng(0).normal(size=(N_ITEMS, 2))
    rows = np.tile(task.draw_any_queries(N_ITEMS, n_queries, int(rng.integers(2**31)), task.no_queries), (n_repeats, 1))
    seen, values = truth[rows] + noise * rng.normal(size=(*rows.shape, 2)), None
    distances = np.linalg.norm(seen - seen[:, :1], axis=2)
    if task.name == "rating":
        values = np.column_stack([distances[:, 1].round(), -np.ones(len(rows))])
    elif task.name == "arrangement":
        values = seen.reshape(len(rows), -1)
    else:
        rows = np.take_along_axis(rows, distances.argsort(axis=1), axis=1)
    ones, sessions = np.ones(len(rows)), np.arange(n_repeats).repeat(n_queries)
    return Answers(task, np.arange(N_ITEMS), rows, ones * np.nan, ones, values=values, sessions=sessions)


def main() -> None:
    print_header("Test-retest", "Task", "Queries", "Repeats", "Mean", "Coverage", "Guessing", "Taken for better")
    for name, n_queries in [
        ("choice", 100),
        ("choice", 20),
        ("rank", 20),
        ("select", 30),
        ("rating", 60),
        ("arrangement", 3),
    ]:
        for n_repeats in (2, 5):
            cells = []
            for noise in (0.4, 1e3):
                people = (
                    answer_again(TASKS[name], n_queries, n_repeats, noise, np.random.default_rng(seed))
                    for seed in range(N_SEEDS)
                )
                _, value, low, high = np.array(
                    [measure_retest(own, between_sessions=n_repeats == 2) for own in people]
                ).T
                chance = 0 if TASKS[name].n_values else TASKS[name].chance
                share = low > chance if noise > 1 else (low <= value.mean()) & (value.mean() <= high)
                cells += [value.mean(), f"{share.mean():.1%}"]
            print_row(name, n_queries, n_repeats, *cells)


if __name__ == "__main__":
    main()
