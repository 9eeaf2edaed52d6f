"""Intervals, tests and flags for rankings, selections, ratings and arrangements, in simulation."""

import argparse
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import pdist, squareform

from benchmarks.markdown import print_header, print_row
from benchmarks.order_crowds import ORDER_TASKS, Person, ask
from tercet.analyses import ANALYSES
from tercet.analyses.fits import sample_maps
from tercet.methods import METHODS
from tercet.statistics.accuracy import estimate_clustered_interval
from tercet.statistics.distances import bound_distances
from tercet.statistics.group_test import assess_difference

N_ITEMS = 24
CASES = ("same", "noisier", "stretched")
TRIALS = {"rank": 25, "select": 20, "rating": 60, "arrangement": 4}


def ignore(_: float) -> None:
    pass


def draw_people(truth: np.ndarray, n_people: int, spread: float, rng: np.random.Generator) -> list[Person]:
    """`spread` is how much they differ in their weights on the axes."""
    return [Person(truth * rng.lognormal(0, spread, truth.shape[1])) for _ in range(n_people)]


def cover(name: str, n_people: int, spread: float, seed: int) -> tuple[float, float]:
    """Whether the accuracy's interval holds that on fresh answers, and the share of distances inside theirs.

    The true distances are those of a map of sixteen times as many answers.
    """
    task, rng, method = ORDER_TASKS[name], np.random.default_rng(seed), METHODS["auto"]
    truth, n_each = rng.normal(size=(N_ITEMS, 2)), 12 * TRIALS[name] // n_people
    answers = ask(task, N_ITEMS, draw_people(truth, n_people, spread, rng), n_each, rng, 3).standardise()
    fresh = ask(task, N_ITEMS, draw_people(truth, 192, spread, rng), TRIALS[name], rng)
    train, test = answers.hold_out(seed)
    model = sample_maps(train, None, seed, ignore)
    low, high = estimate_clustered_interval(test, method.mark_hits(model, test))
    unseen = fresh
    if task.scales_by_person:
        # Most pairs were in the fit, so the fair test is on the other pairs.
        sets = train.extend([fresh.standardise()]).number_sets()
        unseen = fresh.standardise().select(~np.isin(sets[len(train) :], sets[: len(train)]))
    best = pdist(sample_maps(fresh, None, seed, ignore).embedding_)
    bounds = bound_distances(model.embedding_, model.draws_, model.groups_) / pdist(model.embedding_).mean()
    lows, highs = (squareform(bound, checks=False) for bound in bounds)
    is_inside = (lows <= best / best.mean()) & (best / best.mean() <= highs)
    return float(low <= method.mark_hits(model, unseen).mean() <= high), float(is_inside.mean())


def compare_groups(name: str, case: str, seed: int) -> float:
    """Whether two groups of ten, who get the same queries, are found to differ."""
    task, rng = ORDER_TASKS[name], np.random.default_rng(seed)
    truth = rng.normal(size=(N_ITEMS, 2))
    other = draw_people(truth * [1, 0.5] if case == "stretched" else truth, 10, 0.15, rng)
    other = [person._replace(noise=0.5) for person in other] if case == "noisier" else other
    answers = ask(task, N_ITEMS, [*draw_people(truth, 10, 0.15, rng), *other], TRIALS[name], rng, 10)
    answers = replace(answers, conditions=answers.number_people() // 10, condition_names=("a", "b"))
    p_value = assess_difference(answers, 5, seed, ignore)[0].p_value
    return np.nan if p_value is None else float(p_value < 0.05)


def flag(name: str, seed: int) -> tuple[float, float, float]:
    """The shares flagged of 14 careful people, 3 who see other items as alike, and 3 guessers."""
    task, rng, check = ORDER_TASKS[name], np.random.default_rng(seed), ANALYSES["annotators"]
    truth, other = rng.normal(size=(2, N_ITEMS, 2))
    people = [*draw_people(truth, 14, 0.15, rng), *draw_people(other, 3, 0.15, rng), *[Person(None)] * 3]
    result = check.run(ask(task, N_ITEMS, people, 2 * TRIALS[name], rng, 3), check.defaults, seed, ignore)
    careful, different, guessers = (float(part.mean()) for part in np.split(result.is_excludable.values, [14, 17]))
    return careful, different, guessers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--tasks", nargs="+", default=list(ORDER_TASKS))
    flags = parser.parse_args()
    seeds, titles = range(flags.runs), ["One person: accuracy, distances", "Twelve who differ"]
    print_header("Coverage", "Task", *titles, f"Groups: {', '.join(CASES)}", "Flagged: careful, different, guessing")
    for name in flags.tasks:
        shares = [np.mean([cover(name, *crowd, seed) for seed in seeds], axis=0) for crowd in [(1, 0), (12, 0.3)]]
        shares.append([np.nanmean([compare_groups(name, case, seed) for seed in seeds]) for case in CASES])
        shares.append(np.mean([flag(name, seed) for seed in seeds[: max(1, flags.runs // 10)]], axis=0))
        print_row(name, *(", ".join(f"{share:.0%}" for share in some) for some in shares))


if __name__ == "__main__":
    main()
