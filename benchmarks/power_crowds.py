"""Simulated studies in which some items move between two groups, and real people's answers with such a change."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist, squareform

from benchmarks import order_crowds
from tercet.answers import Answers
from tercet.statistics.group_test import assess_difference
from tercet.statistics.groups import N_AXES
from tercet.statistics.power import LEVEL, Change, Comparison
from tercet.tasks import MOST_CENTRAL, ODD_ONE_OUT, TASKS, Task

TASK_SHARES = {"choice": 5, "odd_one_out": 2, "most_central": 1, "rank": 1, "select": 1, "rating": 1, "arrangement": 1}
MOST_TRIPLETS = 8_000
# Of the two groups.
Maps = tuple[np.ndarray, np.ndarray]


class Crowd(NamedTuple):
    n_axes: int
    # How far a person's own items lie from the common ones, and how far they are misplaced anew in each trial.
    spread: float
    noise: float
    guessing: float


# Their true maps predict about 86% and 73% of choices, as the maps of the best and the worst public data set do.
CLEAR, NOISY = Crowd(2, 0.1, 0.16, 0.04), Crowd(5, 0.25, 0.35, 0.15)


def draw_study(rng: np.random.Generator, crowd: Crowd, *, is_paired: bool) -> tuple[Comparison, Maps]:
    def draw(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    shares = np.array(list(TASK_SHARES.values()))
    task = TASKS[rng.choice(list(TASK_SHARES), p=shares / shares.sum())]
    while True:
        n_items, n_people = round(draw(10, 40 if task.n_values else 150)), round(draw(6, 100))
        task = TASKS[task.name].fit_to(n_items)
        n_each = round(draw(8, 400) * n_items / n_people / task.worth)
        is_possible = max(2, 20 / task.worth) <= n_each <= min(600, task.count_queries(n_items))
        # If every screen has the same items, no answer can be held out.
        is_possible &= n_items > task.n_items or not task.splits_by_items
        if is_possible and n_each * n_people * task.worth <= MOST_TRIPLETS:
            break
    n_answers = n_people * n_each
    n_queries = min(n_answers // rng.choice([1, 2, 5]), task.count_queries(n_items))
    plan = Comparison(
        task=task,
        n_items=n_items,
        n_people=n_people,
        n_answers=n_answers,
        answers_per_query=n_answers / n_queries,
        is_paired=is_paired,
    )
    return plan, move_items(n_items, round(draw(1, n_items / 2)), draw(0.15, 1), crowd, rng)


def move_items(n_items: int, n_moved: int, step: float, crowd: Crowd, rng: np.random.Generator) -> Maps:
    """Each goes towards another item."""
    first = rng.normal(size=(n_items, crowd.n_axes)) * 0.85 ** np.arange(crowd.n_axes)
    first /= np.sqrt(np.mean(pdist(first) ** 2))
    second = first.copy()
    towards = first[rng.integers(n_moved, n_items, n_moved)] - first[:n_moved]
    second[:n_moved] += step * towards / np.linalg.norm(towards, axis=1, keepdims=True)
    return first, second


def measure_change(maps: Maps) -> Change:
    first, second = maps
    is_moved = (first != second).any(axis=1)
    shifts = squareform(pdist(second) - pdist(first))[is_moved][:, ~is_moved]
    return Change(int(is_moved.sum()), float(np.sqrt(np.mean(shifts**2) / np.mean(pdist(first) ** 2))))


def simulate_study(plan: Comparison, maps: Maps, crowd: Crowd, rng: np.random.Generator) -> Answers:
    """As on the site, both groups get the same queries."""
    task, n_people = plan.task, plan.n_people
    views = rng.normal(0, crowd.spread / crowd.n_axes**0.5, (2 * n_people, *maps[0].shape))
    queries = task.draw_balanced_queries(
        plan.n_items, round(plan.n_answers / plan.answers_per_query), rng, task.no_queries
    )
    own = np.split(queries[np.arange(plan.n_answers) % len(queries)], n_people)
    parts = []
    for group, points in enumerate(maps):
        for number, shown in enumerate(own):
            person = number if plan.is_paired else number + group * n_people
            part = _answer(task, points + views[person], crowd, shown, rng)
            parts.append(replace(part, annotators=np.full(len(part), person), conditions=np.full(len(part), group)))
    return parts[0].extend(parts[1:])


def _answer(task: Task, points: np.ndarray, crowd: Crowd, shown: np.ndarray, rng: np.random.Generator) -> Answers:
    noise, is_guess = crowd.noise / crowd.n_axes**0.5, rng.random(len(shown)) < crowd.guessing
    shown = shown.copy()
    shown[:, task.n_targets :] = rng.permuted(shown[:, task.n_targets :], axis=1)
    if task.n_items == 3:
        seen = points[shown] + rng.normal(0, noise, (*shown.shape, crowd.n_axes))
        seen[is_guess] = rng.normal(size=seen[is_guess].shape)
        # For each item, the distance between the other two.
        opposite = np.linalg.norm(np.roll(seen, 1, axis=1) - np.roll(seen, 2, axis=1), axis=2)
        picks: dict[Task, np.ndarray] = {ODD_ONE_OUT: opposite.argmin(axis=1), MOST_CENTRAL: opposite.argmax(axis=1)}
        picked = picks.get(task, 1 + opposite[:, 1:].argmax(axis=1))
        responses = np.column_stack([picked, np.full(len(shown), np.nan)])
    else:
        careful, guessed = (
            order_crowds.respond(task, order_crowds.Person(view, noise * 2**0.5), shown, rng) for view in (points, None)
        )
        responses = np.where(is_guess[:, None], guessed, careful)
    rows, confidence = task.interpret(shown, responses)
    values = task.read_values(shown, responses)
    return Answers(task, np.arange(len(points)), rows, confidence, np.ones(len(rows)), values=values)


def draw_swaps(points: np.ndarray, change: Change, rng: np.random.Generator) -> np.ndarray:
    """Return each item's new name. Pairs swap whose distances to the other items differ by about the change's shift."""
    distances, n_items = pdist(points) / np.sqrt(np.mean(pdist(points) ** 2)), len(points)
    shifts = np.sqrt((pdist(squareform(distances)) ** 2 - 2 * distances**2).clip(1e-12) / (n_items - 2))
    # Any pair within a tenth of the shift will do.
    misfits = squareform(np.abs(np.log(shifts / change.shift))).clip(0.1) + 1e-3 * rng.random((n_items, n_items))
    np.fill_diagonal(misfits, np.inf)
    renamed = np.arange(n_items)
    for _ in range(change.n_moved // 2):
        pair = list(np.unravel_index(misfits.argmin(), misfits.shape))
        renamed[pair] = pair[::-1]
        misfits[pair], misfits[:, pair] = np.inf, np.inf
    return renamed


def plant_change(real: Answers, plan: Comparison, renamed: np.ndarray, rng: np.random.Generator) -> Answers:
    """Deal real people into two groups, or each one's answers into two halves, and rename the items in the second."""
    people, n_each = real.number_people(), plan.n_answers // plan.n_people
    n_needed = n_each * (1 + plan.is_paired)
    able = rng.permutation(np.flatnonzero(np.bincount(people) >= n_needed))[: plan.n_people * (2 - plan.is_paired)]
    assert len(able) == plan.n_people * (2 - plan.is_paired)
    taken = np.array([rng.permutation(np.flatnonzero(people == person))[:n_needed] for person in able])
    if plan.is_paired:
        taken = np.vstack(np.split(taken, 2, axis=1))
    data = real.select(taken.ravel())
    groups = np.repeat([0, 1], plan.n_answers)
    return replace(data, rows=np.where(groups[:, None], renamed[data.rows], data.rows), conditions=groups)


def is_found(answers: Answers, seed: int) -> bool:
    test, _ = assess_difference(answers, N_AXES, seed, lambda _: None)
    return test.p_value is not None and test.p_value < LEVEL


def draw_numbered(seed: int, *, is_paired: bool) -> tuple[Comparison, Maps, Crowd, np.random.Generator]:
    """The arguments of `simulate_study`. The crowds take turns."""
    rng, crowd = np.random.default_rng([seed, is_paired]), (CLEAR, NOISY)[seed % 2]
    return *draw_study(rng, crowd, is_paired=is_paired), crowd, rng


def try_simulated(seed: int, *, is_paired: bool) -> bool:
    return is_found(simulate_study(*draw_numbered(seed, is_paired=is_paired)), seed)
