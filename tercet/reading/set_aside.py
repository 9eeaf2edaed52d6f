"""Answers that a reading set aside, for the analyses that need them after all."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tercet.answers import Answers
from tercet.files.names import order_naturally


def include_set_aside(answers: Answers, kinds: Sequence[str]) -> Answers:
    """Append the answers of these kinds. The column `kinds` then tells them from the "ordinary" ones."""
    aside = answers.set_aside
    if aside is None or aside.kinds is None or not np.isin(aside.kinds, kinds).any():
        return answers
    aside = aside.select(np.isin(aside.kinds, kinds))
    parts = [answers, aside]

    def join(read: Callable[[Answers], np.ndarray | None], missing: object) -> np.ndarray | None:
        columns = [read(part) for part in parts]
        if all(column is None for column in columns):
            return None
        filled = [np.full(len(part), missing) if one is None else one for part, one in zip(parts, columns, strict=True)]
        return np.concatenate(filled)

    items, rows = _join_names([(part.items.tolist(), part.rows) for part in parts])
    annotator_names, annotators = _join_names([(part.annotator_names, part.annotators) for part in parts])
    condition_names, conditions = _join_names([(part.condition_names, part.conditions) for part in parts])
    assert rows is not None
    return replace(
        answers,
        items=np.array(items, dtype=object),
        rows=rows,
        confidence=np.concatenate([part.confidence for part in parts]),
        values=join(lambda part: part.values, np.nan),
        weights=np.concatenate([part.weights for part in parts]),
        annotators=annotators,
        annotator_names=annotator_names,
        conditions=conditions,
        condition_names=condition_names,
        sessions=join(lambda part: part.sessions, 0),
        is_random=join(lambda part: part.is_random, True),
        shown=None if answers.shown is None or aside.shown is None else np.concatenate([answers.shown, aside.shown]),
        response_ms=join(lambda part: part.response_ms, np.nan),
        kinds=join(lambda part: part.kinds, "ordinary"),
        lines=join(lambda part: part.lines, 0),
        set_aside=None,
    )


def _join_names(parts: Sequence[tuple[Sequence[str], np.ndarray | None]]) -> tuple[tuple[str, ...], np.ndarray | None]:
    """From each part's names and its positions in them, to all the names that are used, in natural order."""
    known = [(names, codes) for names, codes in parts if codes is not None]
    if len(known) < len(parts):
        return (), None
    every = sorted({names[code] for names, codes in known for code in np.unique(codes)}, key=order_naturally)
    positions = {name: position for position, name in enumerate(every)}
    renumbered = [np.array([positions.get(name, -1) for name in names], np.int32)[codes] for names, codes in known]
    return tuple(every), np.concatenate(renumbered)
