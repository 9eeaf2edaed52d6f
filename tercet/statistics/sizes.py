"""Choosing the number of dimensions or of maps."""

import msgspec
import numpy as np

import embedding
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.progress import Progress
from tercet.statistics.held_out import MIN_HELD_OUT

# A choice of maps takes dozens of fits, which on all of a large study would pass the deadline. These are the most rows
# that it reads, and the most per item if that is more.
MAX_ROWS, MAX_ROWS_PER_ITEM = 60_000, 60


class Rivals(msgspec.Struct, frozen=True, kw_only=True):
    """How the simpler explanations of a further map fared."""

    # The dimensions in which the chosen maps predict clearly better than in those that they were given.
    better_dimensions: int | None
    # People with whose answers alone a further map helped.
    n_odd_annotators: int
    # Whether there were several, so that their differences could be rivals too.
    has_annotators: bool


class SizeChoice(msgspec.Struct, frozen=True, kw_only=True):
    """The evidence for a number of dimensions or maps, as `embedding.selection` explains it."""

    best: int
    is_conclusive: bool
    candidates: list[int]
    # For each candidate, a choice has either its axis's reliability or its held-out likelihood.
    reliabilities: list[float] = []
    log_likelihood: list[float] = []
    standard_error: list[float] = []
    # Of rows, if a large study was sampled.
    n_sampled: int | None = None
    # Of a further map.
    rivals: Rivals | None = None


def read_dimensions(model: "embedding.BayesianMap", data: Answers) -> SizeChoice:
    """From a fit to `data` that learnt them."""
    choice = embedding.selection.DimensionChoice.of_map(model, data.weigh_queries())
    return SizeChoice(
        best=choice.best,
        is_conclusive=choice.is_conclusive,
        candidates=list(range(1, len(choice.reliabilities) + 1)),
        reliabilities=choice.reliabilities.tolist(),
    )


def choose_n_maps(data: Answers, n_dimensions: int, seed: int, progress: Progress) -> SizeChoice:
    if data.number_sets().max() < MIN_HELD_OUT:
        raise Refusal("There are too few different queries to choose a size by testing. Give a number instead.")
    people = np.zeros(len(data.rows)) if data.annotators is None else data.annotators
    sample = _sample_people(data, np.unique(people, return_inverse=True)[1], seed)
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
    return SizeChoice(
        best=choice.best,
        is_conclusive=choice.is_conclusive,
        candidates=choice.candidates,
        log_likelihood=choice.log_likelihood.tolist(),
        standard_error=choice.standard_error.tolist(),
        n_sampled=len(sample) if len(sample) < len(data) else None,
        rivals=rivals,
    )


def _sample_people(data: Answers, people: np.ndarray, seed: int) -> Answers:
    """Whole people in random order, up to the limit, since a preference shows only in many answers of one person."""
    n_rows, rng = max(MAX_ROWS, MAX_ROWS_PER_ITEM * len(data.items)), np.random.default_rng(seed)
    n_rows = n_rows if data.task.picks_one else n_rows // len(data.task.implied)
    if len(data.rows) <= n_rows:
        return data
    order = np.lexsort((rng.random(len(people)), rng.permutation(people.max() + 1)[people]))
    return data.select(np.sort(order[:n_rows])).drop_unseen_items()
