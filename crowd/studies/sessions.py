"""A study's sessions, for which the same people return."""

from collections.abc import Sequence
from math import isfinite
from typing import Any, TypedDict

from django.core.exceptions import ValidationError

from crowd.errors import Refusal
from crowd.models import Collection, Condition, Study
from crowd.models.collections import MAX_SESSIONS
from crowd.models.conditions import MAX_CONDITION_LENGTH
from crowd.studies.settings import clean_text

MAX_NAME_LENGTH = 40
MAX_GAP_HOURS = 5 * 366 * 24
# Each has its own queries, map and results.
MAX_CONDITIONS_IN_ALL_SESSIONS = 60


class SessionPlan(TypedDict):
    name: str
    # From the end of a person's session before it.
    min_gap_hours: float


def clean_sessions(given: Any) -> list[SessionPlan]:
    if not isinstance(given, list) or len(given) > MAX_SESSIONS:
        raise ValidationError(f"Give a list of at most {MAX_SESSIONS} sessions.")
    sessions = [_clean_session(session) for session in given]
    # A link may spell it in another letter case.
    if len({session["name"].casefold() for session in sessions}) < len(sessions):
        raise ValidationError("Each session needs a name of its own.")
    if sessions and sessions[0]["min_gap_hours"]:
        raise ValidationError("The first session has none before it, so it can have no gap.")
    return sessions


def _clean_session(given: Any) -> SessionPlan:
    if not isinstance(given, dict) or given.keys() - SessionPlan.__annotations__.keys():
        raise ValidationError("A session has a name, and may have min_gap_hours.")
    name, hours = " ".join(clean_text(given.get("name", ""), MAX_NAME_LENGTH).split()), given.get("min_gap_hours") or 0
    if not name:
        raise ValidationError("Each session needs a name.")
    if type(hours) not in (int, float) or not (0 <= hours <= MAX_GAP_HOURS and isfinite(hours)):
        raise ValidationError(f"A gap must be a number of hours from 0 to {MAX_GAP_HOURS:,}.")
    return {"name": name, "min_gap_hours": int(hours) if hours == int(hours) else hours}


def list_names(collection: Collection) -> list[str]:
    return [session["name"] for session in collection.sessions]


def find_session(collection: Collection, name: str) -> int:
    """Its number, from 1. No name means the first."""
    wanted, names = " ".join(name.split()).casefold(), [one.casefold() for one in list_names(collection)]
    if wanted and wanted not in names:
        raise Refusal("This study has no such session.")
    return names.index(wanted) + 1 if wanted else 1


def require_session(study: Study, name: str) -> int:
    """For a researcher, who must say which is meant wherever there are several."""
    if not study.has_sessions:
        return 1
    if not name:
        raise Refusal(f"Say which session is meant, as in ?session={study.collection.name_session(1)}.")
    return find_session(study.collection, name)


def cross_with_sessions(collection: Collection, conditions: Sequence[Condition]) -> list[Condition]:
    """The unsaved rows that a launch gives a draft's conditions: one for each in each session."""
    rows: list[Condition] = []
    for session in range(1, collection.n_sessions + 1):
        for one in conditions:
            session_name = collection.name_session(session)
            rows.append(
                Condition(
                    number=len(rows) + 1,
                    name=", ".join(filter(None, [one.base_name, session_name])),
                    session=session,
                    session_name=session_name,
                    question=one.question,
                    instructions=one.instructions,
                )
            )
    return rows


def find_sessions_fault(study: Study) -> str:
    """Say why this draft's conditions and sessions do not go together, if they do not."""
    rows = cross_with_sessions(study.collection, list(study.base_conditions))
    if len(rows) > MAX_CONDITIONS_IN_ALL_SESSIONS:
        return (
            f"The conditions times the sessions are {len(rows)}, but can be at most {MAX_CONDITIONS_IN_ALL_SESSIONS}."
        )
    if any(len(row.name) > MAX_CONDITION_LENGTH for row in rows):
        return f"A condition's and a session's name can together have at most {MAX_CONDITION_LENGTH - 2} characters."
    if len({row.name.casefold() for row in rows}) < len(rows):
        return "The commas in the names of the conditions and sessions would make two results share a name."
    return ""
