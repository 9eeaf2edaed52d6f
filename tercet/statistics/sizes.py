"""Choosing the number of dimensions or of maps."""

import msgspec
import numpy as np

import embedding
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.progress import Progress
from tercet.statistics.held_out import MIN_HELD_OUT

# A choice takes dozens of fits, which on all of a large study would pass the deadline. These are the most rows that
# it reads, and the most per item if that is more.
ROWS_FOR_DIMENSIONS = (200_000, 300)
ROWS_FOR_MAPS = (60_000, 60)


class Rivals(msgspec.Struct, frozen=True, kw_only=True):
    """How the simpler explanations of a further map fared."""

    # The dimensions in which the chosen maps predict clearly better than in those that they were given.
    better_dimensions: int | None
    # People with whose answers alone a further map helped.
    n_odd_annotators: int
    # Whether there were several, so that their differences could be rivals too.
    has_annotators: bool


class SizeChoice(msgspec.Struct, frozen=True, kw_only=True):
    """The evidence for a number of dimensions or maps. `embedding.selection.Choice` explains the first five."""

    best: int
    candidates: list[int]
    log_likelihood: list[float]
    standard_error: list[float]
    is_conclusive: bool
    # Of rows, if a large study was sampled.
    n_sampled: int | None
    # None if the likelihood alone decided.
    rivals: Rivals | None = None


def choose_dimensions(data: Answers, seed: int, progress: Progress) -> SizeChoice:
    _check_enough_queries(data)
    data = data.standardise()
    sample = _sample(data, embedding.metrics.group_by_query(data.rows), ROWS_FOR_DIMENSIONS, seed)
    choices = sample.to_choices()
    triplets = choices.to_triplets()
    choice = embedding.selection.choose_dimensions(
        triplets.rows,
        triplets.confidence,
        triplets.weights,
        groups=choices.group_triplets(),
        callback=progress,
        random_state=seed,
    )
    return _describe(choice, sample, data)


def choose_n_maps(data: Answers, n_dimensions: int, seed: int, progress: Progress) -> SizeChoice:
    _check_enough_queries(data)
    # Whole people, since a preference shows only in many answers of one person.
    people = np.zeros(len(data.rows)) if data.annotators is None else data.annotators
    sample = _sample(data, np.unique(people, return_inverse=True)[1], ROWS_FOR_MAPS, seed)
    choices = sample.to_choices()
    triplets = choices.to_triplets()
    choice = embedding.selection.choose_n_maps(
        triplets.rows,
        triplets.confidence,
        triplets.weights,
        annotators=triplets.annotators,
        groups=choices.group_triplets(),
        n_components=n_dimensions,
        callback=progress,
        random_state=seed,
    )
    rivals = Rivals(
        better_dimensions=choice.better_dimensions,
        n_odd_annotators=choice.n_odd_annotators,
        has_annotators=len(np.unique(people)) > 1,
    )
    return _describe(choice, sample, data, rivals)


def _check_enough_queries(data: Answers) -> None:
    if embedding.metrics.group_by_query(data.rows).max() < MIN_HELD_OUT:
        raise Refusal("There are too few different queries to choose a size by testing. Give a number instead.")


def _sample(data: Answers, clusters: np.ndarray, limits: tuple[int, int], seed: int) -> Answers:
    """Take whole clusters in random order, up to the limit."""
    n_rows, rng = max(limits[0], limits[1] * len(data.items)), np.random.default_rng(seed)
    if len(data.rows) <= n_rows:
        return data
    order = np.lexsort((rng.random(len(clusters)), rng.permutation(clusters.max() + 1)[clusters]))
    return data.select(np.sort(order[:n_rows])).drop_unseen_items()


def _describe(
    choice: "embedding.selection.Choice", sample: Answers, data: Answers, rivals: Rivals | None = None
) -> SizeChoice:
    return SizeChoice(
        best=choice.best,
        candidates=choice.candidates,
        log_likelihood=choice.log_likelihood.tolist(),
        standard_error=choice.standard_error.tolist(),
        is_conclusive=choice.is_conclusive,
        n_sampled=len(sample) if len(sample) < len(data) else None,
        rivals=rivals,
    )
