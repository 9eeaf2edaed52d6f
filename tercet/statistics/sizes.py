"""Choosing the number of dimensions or of maps."""

from dataclasses import asdict
from typing import Any

import numpy as np

import embedding
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.methods.settings import AUTO
from tercet.progress import Report
from tercet.statistics.held_out import MIN_HELD_OUT

USUAL_DIMENSIONS = 2
# A choice takes dozens of fits, which on all of a large study would pass the deadline. These are the most rows that
# it reads, and the most per item if that is more.
ROWS_FOR_DIMENSIONS = (200_000, 300)
ROWS_FOR_MAPS = (60_000, 60)


def choose_sizes(
    data: Answers, parameters: dict[str, Any], seed: int, report: Report
) -> tuple[dict[str, int], dict[str, Any]]:
    """Return the number for an estimator's parameter that is "auto", and its evidence, each under that name."""
    if AUTO not in (parameters.get("n_components"), parameters.get("n_maps")):
        return {}, {}
    if embedding.metrics.group_by_query(data.rows).max() < MIN_HELD_OUT:
        raise Refusal("There are too few different queries to choose a size by testing. Give a number instead.")
    if parameters.get("n_components") == AUTO:
        name, evidence, usual = "n_components", choose_dimensions(data, seed, report), USUAL_DIMENSIONS
    else:
        name, evidence, usual = "n_maps", _choose_n_maps(data, parameters["n_components"], seed, report), 1
    return {name: evidence["best"] if evidence["is_conclusive"] else usual}, {name: evidence}


def choose_dimensions(data: Answers, seed: int, report: Report) -> dict[str, Any]:
    data = data.standardise()
    sample = _sample(data, embedding.metrics.group_by_query(data.rows), ROWS_FOR_DIMENSIONS, seed)
    choices = sample.to_choices()
    triplets = choices.to_triplets()
    choice = embedding.selection.choose_dimensions(
        triplets.rows,
        triplets.confidence,
        triplets.weights,
        groups=choices.group_triplets(),
        callback=report,
        random_state=seed,
    )
    return _describe(choice, sample, data)


def is_conclusive(evidence: dict[str, Any]) -> bool:
    """Version 0.1.0 stored no verdict, only the scores."""
    return evidence.get("is_conclusive", max(evidence["log_likelihood"]) > np.log(0.5))


def _choose_n_maps(data: Answers, n_dimensions: int, seed: int, report: Report) -> dict[str, Any]:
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
        callback=report,
        random_state=seed,
    )
    finding = _explain_n_maps(choice, has_annotators=len(np.unique(people)) > 1)
    return _describe(choice, sample, data) | {"finding": finding}


def _explain_n_maps(choice: Any, *, has_annotators: bool) -> str:
    if not choice.is_conclusive:
        return "It is too early to tell: no number of maps clearly predicts better than guessing."
    if choice.best == 1:
        sentences = ["These answers show no second way of comparing."]
        if choice.better_dimensions:
            sentences.append(
                f"One map with more dimensions explains them; it predicts best with {choice.better_dimensions}."
            )
    else:
        or_more = ", or more" if choice.best == choice.candidates[-1] else ""
        rivals = "More dimensions, noisier annotators or one odd annotator" if has_annotators else "More dimensions"
        sentences = [f"The answers support {choice.best} maps{or_more}.", f"{rivals} do not explain them as well."]
        if choice.better_dimensions:
            sentences.append(f"These maps predict better in {choice.better_dimensions} dimensions each.")
    if choice.n_odd_annotators == 1:
        sentences.append("A further map helped only with one annotator's answers, so it was not counted.")
    elif choice.n_odd_annotators:
        sentences.append(
            f"Further maps each helped only with one annotator's answers ({choice.n_odd_annotators} people in all), "
            "so they were not counted."
        )
    return " ".join(sentences)


def _sample(data: Answers, clusters: np.ndarray, limits: tuple[int, int], seed: int) -> Answers:
    """Take whole clusters in random order, up to the limit."""
    n_rows, rng = max(limits[0], limits[1] * len(data.items)), np.random.default_rng(seed)
    if len(data.rows) <= n_rows:
        return data
    order = np.lexsort((rng.random(len(clusters)), rng.permutation(clusters.max() + 1)[clusters]))
    return data.select(np.sort(order[:n_rows])).drop_unseen_items()


def _describe(choice: Any, sample: Answers, data: Answers) -> dict[str, Any]:
    evidence = {name: np.asarray(value).tolist() for name, value in asdict(choice).items()}
    return evidence | {"n_sampled": len(sample.rows) if len(sample.rows) < len(data.rows) else None}
