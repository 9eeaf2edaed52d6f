"""Groups against each other: their maps, how alike their similarities are, and whether they differ."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np

import embedding
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.methods import METHODS, Method
from tercet.methods.base import Arrays
from tercet.progress import Report, divide_progress
from tercet.statistics.group_test import MIN_PEOPLE, assess_difference
from tercet.statistics.pairs import correlate_ranks
from tercet.statistics.regions import measure_shifts
from tercet.wording import count, join_words

# The maps to look at have two dimensions. Those behind the numbers have room for more of what people see.
N_AXES = 5
N_SPLITS = 3
MAX_PAIRS = 100_000
MIN_COMMON_ITEMS = 4


def compare_groups(
    answers: Answers, groups: np.ndarray, names: Sequence[str], seed: int, report: Report
) -> tuple[dict[str, Any], Arrays]:
    """`groups` has each answer's position in `names`, or -1. The rows of the arrays are those of `answers.items`."""
    # In one order, so that the order of the rows cannot change a result.
    answers = replace(answers, conditions=groups, lines=None).select(groups.argsort(kind="stable")).sort(by_weight=True)
    answers, names, left_out = _keep_usable(answers, names)
    assert answers.conditions is not None
    parts = [answers.select(answers.conditions == group) for group in range(len(names))]
    method = METHODS[answers.usual_method]
    mapping, halving, testing = divide_progress(report, [2, N_SPLITS, N_SPLITS])
    maps = _map_groups(method, answers, parts, seed, mapping)
    facts, arrays = assess_difference(answers, _count_axes(answers), seed, testing)
    sizes = [
        {"name": name, "n_people": _count_people(part), "n_answers": part.total_judgements}
        for name, part in zip(names, parts, strict=True)
    ]
    facts |= {
        "groups": sizes,
        "left_out": left_out,
        "method": method.cited_name,
        "n_axes": _count_axes(answers),
        "likeness": _correlate_halves(method, parts, names, np.random.default_rng(seed), halving),
    }
    return facts, arrays | {"group_maps": maps, "shifts": _measure_moves(maps)}


def _count_axes(answers: Answers) -> int:
    return min(N_AXES, len(np.unique(answers.rows)) - 1)


def _count_people(part: Answers) -> int | None:
    return None if part.annotators is None else len(np.unique(part.annotators))


def _can_map(part: Answers) -> bool:
    return int(part.is_decided.sum()) >= max(3, len(np.unique(part.rows)))


def _keep_usable(answers: Answers, names: Sequence[str]) -> tuple[Answers, list[str], dict[str, str]]:
    """A group of a few people does not keep the larger ones from being tested."""
    assert answers.conditions is not None
    parts = [answers.select(answers.conditions == group) for group in range(len(names))]
    kept = [group for group, part in enumerate(parts) if _can_map(part)]
    left_out = {name: "too few answers for a map" for group, name in enumerate(names) if group not in kept}
    if len(kept) < 2:
        counts = [f"“{name}” has {part.is_decided.sum():,}" for name, part in zip(names, parts, strict=True)]
        raise Refusal(
            f"A comparison needs two groups with at least as many answers as items, ties aside: {join_words(counts)}."
        )
    if len(large := [group for group in kept if (_count_people(parts[group]) or 0) >= MIN_PEOPLE]) >= 2:
        left_out |= {names[group]: f"fewer than {MIN_PEOPLE} people" for group in kept if group not in large}
        kept = large
    renumbered = replace(answers, conditions=np.searchsorted(kept, answers.conditions))
    return renumbered.select(np.isin(answers.conditions, kept)), [names[group] for group in kept], left_out


def _place(model: Any) -> np.ndarray:
    """Only the items that queries connect to the rest have a position."""
    return np.where(model.groups_[:, None] == 0, model.embedding_, np.nan)


def _map_groups(method: Method, answers: Answers, parts: list[Answers], seed: int, report: Report) -> np.ndarray:
    """Each is turned and resized to match the map of everyone, at a radius of 1."""
    parameters, steps = {"random_state": seed}, iter(divide_progress(report, [1] * (1 + 2 * len(parts))))
    common = method.fit_quietly(answers, parameters, next(steps)).embedding_
    maps = []
    for part in parts:
        # Two random starts may end in different arrangements that fit equally well, which would look like a finding.
        fits = [method.fit_quietly(part, parameters | start, next(steps)) for start in ({"init": common}, {})]
        rows, confidence, weights, _ = part.to_triplets()
        scores = [weights @ embedding.metrics.log_likelihood(fit.predict_proba(rows), confidence) for fit in fits]
        maps.append(_place(fits[int(scores[1] > scores[0] + len(answers.items))]))
    is_common = ~np.isnan(maps).any(axis=(0, 2))
    if is_common.sum() < MIN_COMMON_ITEMS:
        raise Refusal(f"The groups have only {count(int(is_common.sum()), 'item')} in common, too few to compare.")
    for points in maps:
        is_placed = ~np.isnan(points[:, 0])
        goal = common[is_placed] - common[is_placed].mean(axis=0)
        points[is_placed] = common[is_placed] + measure_shifts(points[is_placed] - points[is_placed].mean(axis=0), goal)
    return np.array(maps) / max(float(np.sqrt((common[is_common] ** 2).sum(axis=1).mean())), 1e-300)


def _measure_moves(maps: np.ndarray) -> np.ndarray:
    """Each item's largest distance between two groups' maps."""
    return np.fmax.reduce([np.linalg.norm(first - second, axis=1) for first, second in combinations(maps, 2)])


def _correlate_halves(
    method: Method, parts: list[Answers], names: Sequence[str], rng: np.random.Generator, report: Report
) -> list[dict[str, Any]]:
    """Halves are set against halves throughout, since maps of more answers agree better."""
    n_items, steps = len(parts[0].items), iter(divide_progress(report, [1] * (2 * N_SPLITS * len(parts))))
    is_few = n_items**2 <= 2 * MAX_PAIRS
    first, second = np.triu_indices(n_items, 1) if is_few else rng.integers(n_items, size=(2, MAX_PAIRS))
    first, second = first[first != second], second[first != second]

    def measure(half: Answers) -> np.ndarray:
        if not _can_map(half):
            return np.full(len(first), np.nan)
        points = _place(method.fit_quietly(half, {"n_components": _count_axes(half), "random_state": rng}, next(steps)))
        return np.linalg.norm(points[first] - points[second], axis=1)

    found: dict[tuple[int, int], list[float | None]] = {
        pair: [] for pair in combinations_with_replacement(range(len(parts)), 2)
    }
    for _ in range(N_SPLITS):
        halves = [[measure(half) for half in _halve(part, rng)] for part in parts]
        for (one, other), values in found.items():
            values += [
                correlate_ranks(halves[one][side], halves[other][1 - side]) for side in range(1 + (one != other))
            ]
    known = {pair: [value for value in values if value is not None] for pair, values in found.items()}
    return [
        {"groups": [names[one], names[other]], "correlation": float(np.mean(values)) if values else None}
        for (one, other), values in sorted(known.items(), key=lambda entry: entry[0][0] != entry[0][1])
    ]


def _halve(part: Answers, rng: np.random.Generator) -> list[Answers]:
    """By person, or by query if there is only one."""
    is_crowd = part.annotators is not None and np.ptp(part.annotators) > 0
    ids: Any = part.annotators if is_crowd else part.number_queries()
    units = np.unique(ids, return_inverse=True)[1]
    sides = rng.permutation(units.max() + 1)[units] % 2
    return [part.select(sides == side) for side in (0, 1)]
