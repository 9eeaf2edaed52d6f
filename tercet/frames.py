"""Answers as a pandas DataFrame, in columns that `tercet.read` reads back."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tercet.answers import Answers


def convert_to_frame(answers: Answers) -> pd.DataFrame:
    aside = answers.set_aside
    parts = [answers] if aside is None else [answers, aside]
    details = [pd.DataFrame(_list_details(part), index=range(len(part))) for part in parts]
    frame = pd.concat(details, ignore_index=True)
    if aside is not None:
        assert aside.kinds is not None
        frame = frame.fillna({"weight": 1}).assign(kind=["ordinary"] * len(answers) + aside.kinds.tolist())
    values = None if answers.values is None else np.concatenate([part.columns["values"] for part in parts])
    items = pd.DataFrame(_list_items(parts, values))
    if values is not None and (n_lines := answers.task.count_lines(values)) is not None:
        items.insert(0, "trial", (frame.index + 1).repeat(n_lines))
        frame = frame.loc[frame.index.repeat(n_lines)].drop(columns="confidence", errors="ignore")
    return items.join(frame.reset_index(drop=True))


def _list_items(parts: Sequence[Answers], values: np.ndarray | None) -> dict[str, np.ndarray]:
    """All at once, since a task may have other columns for answers whose order on the screen is known."""
    task, names = parts[0].task, np.concatenate([part.items[part.rows] for part in parts])
    if all(part.shown is None for part in parts):
        return task.tabulate(names, None, values)
    shown = [np.full(part.rows.shape, -1) if part.shown is None else part.shown for part in parts]
    return task.tabulate(names, np.concatenate(shown), values)


def _list_details(answers: Answers) -> dict[str, np.ndarray]:
    optional = {
        "confidence": None if np.isnan(answers.confidence).all() else answers.confidence,
        "weight": None if (answers.weights == 1).all() else answers.weights,
        "annotator": _name(answers.annotators, answers.annotator_names),
        "condition": _name(answers.conditions, answers.condition_names),
        "session": _name(answers.sessions, answers.session_names),
        "response_ms": answers.response_ms,
        "sampler": None if answers.is_random is None else _name(answers.is_random.astype(int), ["adaptive", "random"]),
    }
    return {heading: column for heading, column in optional.items() if column is not None}


def _name(codes: np.ndarray | None, names: Sequence[str]) -> np.ndarray | None:
    return np.array(names, dtype=object)[codes] if codes is not None and names else codes
