"""Dissimilarity matrices of answers that were read from files."""

from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tercet.analyses.fits import check_needs, sample_maps
from tercet.answers import Answers
from tercet.catalogue import DEFAULT_METHOD
from tercet.errors import Refusal
from tercet.fitting import check_seed
from tercet.methods import METHODS
from tercet.progress import Progress, divide_progress
from tercet.reading import read
from tercet.saving import Folder
from tercet.statistics.distances import measure_distances, measure_mean_distance
from tercet.statistics.rdms import collect_map_rdms, collect_own_rdms
from tercet.wording import count

if TYPE_CHECKING:
    import pandas as pd


def save_rdms(
    answers: "Answers | pd.DataFrame | str | PathLike[str]",
    folder: Folder,
    *,
    seed: int = 0,
    callback: Progress | None = None,
) -> list[str]:
    """Write two files that `rsatoolbox.rdm.load_rdm` reads, and return a line about each.

    rdms.h5 has the distances in each condition's recommended map. rdms-annotators.h5 has a matrix for each person in
    each condition, straight from their own answers, with NaN for the pairs that they never judged.

    Parameters
    ----------
    answers, seed, callback
        As for `tercet.fit`.
    """
    check_seed(seed)
    answers = answers if isinstance(answers, Answers) else read(answers)
    method, items, conditions = METHODS[DEFAULT_METHOD], answers.items.tolist(), answers.condition_names or ("",)
    steps, maps = divide_progress(callback or (lambda _: None), [1] * len(conditions)), {}
    for number, (condition, step) in enumerate(zip(conditions, steps, strict=True)):
        part = answers if answers.conditions is None else answers.select(answers.conditions == number)
        check_needs(method, part)
        usable = method.select_usable(part.standardise())
        fit = sample_maps(usable, None, int(seed), step)
        maps[condition] = usable.items.tolist(), partial(_measure, fit.embedding_, fit.groups_)
    out = Path(folder).expanduser()
    out.mkdir(parents=True, exist_ok=True)
    (out / "rdms.h5").write_bytes(collect_map_rdms(items, maps).write())
    lines, people = (
        [f"rdms.h5 has the map's distances for {count(len(maps), 'condition')}."],
        answers.annotator_names or ("",),
    )
    try:
        own = collect_own_rdms(answers, items, people.__getitem__, conditions.__getitem__)
    except Refusal as refusal:
        (out / "rdms-annotators.h5").unlink(missing_ok=True)
        return [*lines, f"rdms-annotators.h5 is left out: {refusal}"]
    (out / "rdms-annotators.h5").write_bytes(own.write())
    matrices, known = count(len(own.vectors), "matrix", "matrices"), 1 - np.isnan(own.vectors).mean()
    return [*lines, f"rdms-annotators.h5 has {matrices}, in which {known:.0%} of the pairs are known."]


def _measure(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return measure_distances(points, groups) / measure_mean_distance(points, groups)
