"""Groups against each other: their maps, how alike their similarities are, and whether they differ."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, combinations_with_replacement
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

import embedding
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.methods import METHODS, Method
from tercet.progress import Progress, divide_progress
from tercet.statistics.costs import estimate_fit_cost
from tercet.statistics.group_test import MIN_PEOPLE, GroupTest, assess_difference, estimate_test_costs
from tercet.statistics.pairing import Pairing, keep_paired
from tercet.statistics.pairs import Ranking
from tercet.wording import count, join_words

# The maps to look at have two dimensions. Those behind the numbers have room for more of what people see.
N_AXES = 5
N_SPLITS = 3
MAX_PAIRS = 100_000
MIN_COMMON_ITEMS = 4
SECONDS_TO_RANK_A_PAIR = 0.1e-6

LeftOutReason = Literal["too_few_answers", "too_few_people"]


class GroupSize(msgspec.Struct, frozen=True):
    name: str
    n_people: int | None
    n_answers: int


class Likeness(msgspec.Struct, frozen=True):
    # The same name twice stands for two halves of one group.
    groups: list[str]
    correlation: float | None


class GroupComparison(NamedTuple):
    sizes: list[GroupSize]
    left_out: dict[str, LeftOutReason]
    method: Method
    n_axes: int
    maps: np.ndarray
    shifts: np.ndarray
    test: GroupTest
    permutations: np.ndarray
    likeness: list[Likeness]
    pairing: Pairing | None


def compare_groups(answers: Answers, seed: int, progress: Progress) -> GroupComparison:
    """The groups are the answers' conditions, with -1 for none. The maps' rows are those of `answers.items`."""
    assert answers.conditions is not None
    # In one order, so that the order of the rows cannot change a result.
    answers = answers.select(answers.conditions.argsort(kind="stable")).sort(by_weight=True)
    answers, left_out = _keep_usable(answers)
    answers, pairing = keep_paired(answers)
    parts, names = _split(answers), answers.condition_names
    if pairing and not all(map(_can_map, parts)):
        raise Refusal(
            f"Only {count(pairing.n_people, 'person', 'people')} answered in all of "
            f"{join_words([f'“{name}”' for name in names])}, with too few answers for a map of each."
        )
    method, n_axes = METHODS[answers.usual_method], _count_axes(answers)
    costs = [_list_map_costs(answers, parts), estimate_test_costs(answers, n_axes), _list_split_costs(parts)]
    mapping, testing, halving = divide_progress(progress, [sum(steps) for steps in costs])

    maps = _map_groups(method, answers, parts, seed, mapping)
    test, permutations = assess_difference(answers, n_axes, seed, testing)
    is_paired = pairing is not None and pairing.n_people > 1
    likeness = _correlate_halves(method, parts, names, is_paired, np.random.default_rng(seed), halving)
    sizes = [
        GroupSize(name, _count_people(part), part.total_judgements) for name, part in zip(names, parts, strict=True)
    ]
    shifts = measure_moves(maps)
    return GroupComparison(sizes, left_out, method, n_axes, maps, shifts, test, permutations, likeness, pairing)


def _split(answers: Answers) -> list[Answers]:
    assert answers.conditions is not None
    return [answers.select(answers.conditions == group) for group in range(len(answers.condition_names))]


def _count_axes(answers: Answers) -> int:
    return min(N_AXES, _count_items(answers) - 1)


def _count_items(answers: Answers) -> int:
    return int(np.count_nonzero(np.bincount(answers.rows.ravel())))


def _count_people(part: Answers) -> int | None:
    return None if part.annotators is None else len(np.unique(part.annotators))


def _can_map(part: Answers) -> bool:
    return part.worth >= max(3, _count_items(part))


def _keep_usable(answers: Answers) -> tuple[Answers, dict[str, LeftOutReason]]:
    """A group of a few people does not keep the larger ones from being tested."""
    assert answers.conditions is not None
    parts, names = _split(answers), answers.condition_names
    kept = [group for group, part in enumerate(parts) if _can_map(part)]
    left_out: dict[str, LeftOutReason] = {
        name: "too_few_answers" for group, name in enumerate(names) if group not in kept
    }
    if len(kept) < 2:
        counts = [f"“{name}” has {part.is_decided.sum():,}" for name, part in zip(names, parts, strict=True)]
        raise Refusal(
            f"A comparison needs two groups with at least as many answers as items, ties aside: {join_words(counts)}."
        )
    large = [group for group in kept if (_count_people(parts[group]) or 0) >= MIN_PEOPLE]
    if len(large) >= 2:
        left_out |= {names[group]: "too_few_people" for group in kept if group not in large}
        kept = large
    kept_names = tuple(names[group] for group in kept)
    renumbered = replace(answers, conditions=np.searchsorted(kept, answers.conditions), condition_names=kept_names)
    return renumbered.select(np.isin(answers.conditions, kept)), left_out


def _place(model: Any) -> np.ndarray:
    """Only the items that queries connect to the rest have a position."""
    return np.where(model.groups_[:, None] == 0, model.embedding_, np.nan)


def _estimate_cost(answers: Answers, n_axes: int, share: float = 1) -> float:
    return estimate_fit_cost(share * len(answers) * answers.task.effort, len(answers.items), n_axes)


def _list_map_costs(answers: Answers, parts: list[Answers]) -> list[float]:
    """Of the map of everyone, and then of each group's two fits."""
    return [_estimate_cost(answers, 2), *(1.5 * _estimate_cost(part, 2) for part in parts)]


def _list_split_costs(parts: list[Answers]) -> list[float]:
    """For each split in turn, of each group's two halves."""
    ranking = SECONDS_TO_RANK_A_PAIR * min(MAX_PAIRS, len(parts[0].items) ** 2 / 2)
    return [2 * (_estimate_cost(part, N_AXES, share=0.5) + ranking) for part in parts] * N_SPLITS


def _map_groups(method: Method, answers: Answers, parts: list[Answers], seed: int, progress: Progress) -> np.ndarray:
    """Each is turned and resized to match the map of everyone, at a radius of 1."""
    steps = list(divide_progress(progress, _list_map_costs(answers, parts)))
    fit_maps = _fit_and_flatten if answers.task.n_values else _fit_in_a_plane
    common, maps = fit_maps(method, answers, parts, seed, steps)
    is_common = ~np.isnan(maps).any(axis=(0, 2))
    if is_common.sum() < MIN_COMMON_ITEMS:
        raise Refusal(f"The groups have only {count(int(is_common.sum()), 'item')} in common, too few to compare.")
    for points in maps:
        is_placed = ~np.isnan(points[:, 0])
        goal = common[is_placed] - common[is_placed].mean(axis=0)
        points[is_placed] = common[is_placed] + measure_shifts(points[is_placed] - points[is_placed].mean(axis=0), goal)
    return np.array(maps) / max(float(np.sqrt((common[is_common] ** 2).sum(axis=1).mean())), 1e-300)


def _fit_in_a_plane(
    method: Method, answers: Answers, parts: list[Answers], seed: int, steps: list[Progress]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the map of everyone, and each group's."""
    common, maps = method.fit_quietly(answers, {"random_state": seed}, steps[0]).embedding_, []
    for part, step in zip(parts, steps[1:], strict=True):
        from_common, from_random = divide_progress(step, [1, 2])
        # Two random starts may end in different arrangements that fit equally well, which would look like a finding.
        fits = [
            method.fit_quietly(part, {"random_state": seed, "init": common}, from_common),
            method.fit_quietly(part, {"random_state": seed}, from_random),
        ]
        rows, confidence, weights, _ = part.to_choices().to_triplets()
        scores = [weights @ embedding.metrics.log_likelihood(fit.predict_proba(rows), confidence) for fit in fits]
        maps.append(_place(fits[int(scores[1] > scores[0] + len(answers.items))]))
    return common, maps


def _fit_and_flatten(
    method: Method, answers: Answers, parts: list[Answers], seed: int, steps: list[Progress]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """As `_fit_in_a_plane`, for a method that takes no start. All maps are seen from the same side."""
    parameters = method.quicken({"n_components": _count_axes(answers), "random_state": seed})
    fits = [method.fit_quietly(part, parameters, step) for part, step in zip([answers, *parts], steps, strict=True)]
    common, maps = fits[0].embedding_, list(map(_place, fits[1:]))
    for points in maps:
        is_placed = ~np.isnan(points[:, 0])
        points[is_placed] = embedding.metrics.align(points[is_placed], common[is_placed])
    return common[:, :2], [points[:, :2] for points in maps]


def measure_shifts(other: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Equal sizes first: the best-fitting scale would shrink an unrelated map to a dot, which moves little."""
    resized = other * np.linalg.norm(points) / (np.linalg.norm(other) + 1e-300)
    return embedding.metrics.align(resized, points) - points


def measure_moves(maps: np.ndarray) -> np.ndarray:
    """Each item's largest distance between two groups' maps."""
    return np.fmax.reduce([np.linalg.norm(first - second, axis=1) for first, second in combinations(maps, 2)])


def _correlate_halves(
    method: Method,
    parts: list[Answers],
    names: Sequence[str],
    is_paired: bool,
    rng: np.random.Generator,
    progress: Progress,
) -> list[Likeness]:
    """Halves are set against halves throughout, since maps of more answers agree better."""
    first, second = _choose_pairs(len(parts[0].items), rng)
    steps = iter(divide_progress(progress, _list_split_costs(parts)))

    def rank_distances(half: Answers, step: Progress) -> Ranking:
        if not _can_map(half):
            return Ranking(np.full(len(first), np.nan))
        parameters = method.quicken({"n_components": _count_axes(half), "random_state": rng})
        points = _place(method.fit_quietly(half, parameters, step))
        return Ranking(np.linalg.norm(points[first] - points[second], axis=1))

    found: dict[tuple[int, int], list[float | None]] = {
        pair: [] for pair in combinations_with_replacement(range(len(parts)), 2)
    }
    for _ in range(N_SPLITS):
        # The same people are halved alike in every group, so that nobody is set against themselves.
        shared_seed = rng.integers(2**31) if is_paired else None
        halves = []
        for part in parts:
            split = _halve(part, np.random.default_rng(shared_seed) if is_paired else rng)
            halves.append(list(map(rank_distances, split, divide_progress(next(steps), [1, 1]))))
        for (one, other), values in found.items():
            values.append(halves[one][0].correlate(halves[other][1]))
            if one != other:
                values.append(halves[one][1].correlate(halves[other][0]))
    known = {pair: [value for value in values if value is not None] for pair, values in found.items()}
    return [
        Likeness([names[one], names[other]], float(np.mean(values)) if values else None)
        for (one, other), values in sorted(known.items(), key=lambda entry: entry[0][0] != entry[0][1])
    ]


def _choose_pairs(n_items: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """All pairs of items, or a sample of them."""
    if n_items**2 <= 2 * MAX_PAIRS:
        first, second = np.triu_indices(n_items, 1)
    else:
        first, second = rng.integers(n_items, size=(2, MAX_PAIRS))
    return first[first != second], second[first != second]


def _halve(part: Answers, rng: np.random.Generator) -> list[Answers]:
    """By person, or by query if there is only one."""
    is_crowd = part.annotators is not None and np.ptp(part.annotators) > 0
    ids: Any = (
        part.annotators if is_crowd else part.number_queries() if part.task.splits_by_items else part.number_sets()
    )
    units = np.unique(ids, return_inverse=True)[1]
    sides = rng.permutation(units.max() + 1)[units] % 2
    return [part.select(sides == side) for side in (0, 1)]
