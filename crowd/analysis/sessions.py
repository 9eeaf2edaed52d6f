"""The answers of a study with sessions, as those of the same people at several times."""

from dataclasses import replace

import numpy as np

from crowd.models import Annotator, Study
from tercet.answers import Answers


def separate_sessions(study: Study, snapshot: Answers) -> Answers:
    """A snapshot has the numbers of the study's rows of conditions, and an annotator id for each session.

    The result has named conditions and sessions instead, and one id for each person. An import's snapshot
    already has the sessions and such ids.
    """
    assert snapshot.conditions is not None
    rows = list(study.conditions.all())
    positions = np.searchsorted([row.number for row in rows], snapshot.conditions)
    names = tuple(dict.fromkeys(row.base_name for row in rows))
    conditions = np.array([names.index(row.base_name) for row in rows])[positions]
    named = replace(snapshot, conditions=conditions, condition_names=names)
    if not study.has_sessions:
        return named
    return replace(
        named,
        sessions=np.array([row.session - 1 for row in rows])[positions],
        session_names=tuple(dict.fromkeys(row.session_name for row in rows)),
        annotators=None if snapshot.annotators is None else _identify_people(study, snapshot.annotators),
    )


def _identify_people(study: Study, annotators: np.ndarray) -> np.ndarray:
    """Each goes by the id of their earliest session among these answers."""
    ids, positions = np.unique(annotators, return_inverse=True)
    numbers = dict(Annotator.objects.filter(study=study).values_list("id", "number"))
    earliest: dict[int, int] = {}
    return np.array([earliest.setdefault(numbers[pk], pk) for pk in ids.tolist()], dtype=np.int64)[positions]
