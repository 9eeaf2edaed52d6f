"""Who may begin a later session, and when."""

import secrets
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Exists, OuterRef
from django.utils import timezone

from crowd.errors import WrongState
from crowd.models import Annotator, Collection, Study
from crowd.studies.links import make_session_path

# Without the characters that are easily misread, since a lab's assistant may have to type one.
ID_CHARACTERS = "abcdefghjkmnpqrstuvwxyz23456789"
ID_LENGTH = 12


class NotDue(WrongState):
    """Nothing is stored of someone who is refused in this way, and they get no completion code."""

    def __init__(self, message: str, reason: str, session: str, opens_at: datetime | None = None) -> None:
        super().__init__(message)
        self.facts = {"not_due": reason, "session": session, "opens_at": opens_at and opens_at.isoformat()}


class Awaited(NamedTuple):
    # Their row for the session before.
    annotator: Annotator
    opens_at: datetime


def make_up_id() -> str:
    """For a volunteer whose link has none. It is the secret part of their personal link."""
    return "".join(secrets.choice(ID_CHARACTERS) for _ in range(ID_LENGTH))


def require_due(study: Study, external_id: str, session: int) -> Annotator:
    """Return the person's row for the session before this one."""
    collection, earlier = study.collection, study.annotators.exclude(external_id="").filter(session__lt=session)
    last = earlier.filter(external_id=external_id).order_by("session").last()
    if last and last.ending not in ("", Annotator.Ending.COMPLETED):
        name = collection.name_session(last.session)
        raise NotDue(f"This session is only for those who finished the session “{name}”.", "not_eligible", name)
    n_finished = last.session - (not last.ending) if last else 0
    if not last or n_finished < session - 1:
        name = collection.name_session(n_finished + 1)
        raise NotDue(f"Finish the session “{name}” first, with the same participant id.", "out_of_order", name)
    opens_at = find_opening(collection, last)
    # A rehearsal cannot wait for days.
    if opens_at > timezone.now() and not last.is_simulated:
        message = f"This session opens for you on {opens_at:%d %B %Y at %H:%M:%S} UTC."
        raise NotDue(message, "too_early", collection.name_session(session), opens_at)
    return last


def find_opening(collection: Collection, finished: Annotator) -> datetime:
    """Of the session that follows theirs."""
    gap = timedelta(hours=collection.sessions[finished.session]["min_gap_hours"])
    return (finished.ended_at or timezone.now()) + gap


def describe_next_session(study: Study, annotator: Annotator) -> dict[str, str | None] | None:
    collection = study.collection
    has_finished = annotator.ending == Annotator.Ending.COMPLETED and not annotator.withdrawn_at
    if not has_finished or annotator.session >= collection.n_sessions or study.state == Study.State.CLOSED:
        return None
    return {
        "name": collection.name_session(annotator.session + 1),
        # Work that bypassed the panel could not be paid through it.
        "url": None if collection.panel else make_session_path(study, annotator.session + 1, annotator.external_id),
        "opens_at": find_opening(collection, annotator).isoformat(),
    }


def list_awaited(study: Study, session: int) -> list[Awaited]:
    """Those who are worth inviting to it and have not finished it, in the order in which it opens for them."""
    has_ended = study.annotators.filter(number=OuterRef("number"), session=session).exclude(ending="")
    finished = study.annotators.filter(session=session - 1, ending=Annotator.Ending.COMPLETED)
    people = finished.filter(~Exists(has_ended), status=Annotator.Status.KEPT).exclude(external_id="")
    return [Awaited(one, find_opening(study.collection, one)) for one in people.order_by("ended_at", "number")]


def count_awaited(study: Study) -> int:
    """For any session."""
    return sum(len(list_awaited(study, session)) for session in range(2, study.collection.n_sessions + 1))
