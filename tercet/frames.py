"""Answers as a pandas DataFrame, in columns that `tercet.read` reads back."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tercet.answers import Answers


def convert_to_frame(answers: Answers) -> pd.DataFrame:
    if answers.set_aside is None:
        return pd.DataFrame(_list_columns(answers))
    parts = [answers, answers.set_aside]
    # Three-way answers have other columns if their order is known, so both parts must agree on that.
    is_shown = answers.task.has_target or all(part.shown is not None for part in parts)
    frame = pd.concat([pd.DataFrame(_list_columns(part, is_shown)) for part in parts], ignore_index=True)
    if "weight" in frame:
        frame["weight"] = frame["weight"].fillna(1)
    kinds = answers.set_aside.kinds
    assert kinds is not None
    return frame.assign(kind=["ordinary"] * len(answers) + kinds.tolist())


def _list_columns(answers: Answers, is_shown: bool = True) -> dict[str, Any]:
    task, names = answers.task, answers.items[answers.rows]
    columns: dict[str, Any] = dict(zip(task.roles, names.T, strict=True))
    if answers.shown is not None and is_shown:
        shown = np.take_along_axis(names, answers.shown, axis=1)
        if task.has_target:
            columns |= {"left": shown[:, 1], "right": shown[:, 2]}
        else:
            columns = {f"item{place + 1}": shown[:, place] for place in range(3)}
            columns[task.roles[task.chosen]] = names[:, task.chosen]
    optional = {
        "confidence": None if np.isnan(answers.confidence).all() else answers.confidence,
        "weight": None if (answers.weights == 1).all() else answers.weights,
        "annotator": _name(answers.annotators, answers.annotator_names),
        "condition": _name(answers.conditions, answers.condition_names),
        "response_ms": answers.response_ms,
        "sampler": None if answers.is_random is None else _name(answers.is_random.astype(int), ["adaptive", "random"]),
    }
    return columns | {heading: column for heading, column in optional.items() if column is not None}


def _name(codes: np.ndarray | None, names: Sequence[str]) -> np.ndarray | None:
    return np.array(names, dtype=object)[codes] if codes is not None and names else codes
