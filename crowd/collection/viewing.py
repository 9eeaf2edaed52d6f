"""How much of its viewing time an unanswered trial has used, so that another browser gives no second look."""

from collections.abc import Sequence

from crowd.collection.state import Session
from crowd.models import Trial, sql


def record_viewing(session: Session, *, trial: int, shown_ms: int, viewer: int) -> None:
    """`viewer` tells windows apart. One may take back its own time after an interruption, but not another's."""
    limit_ms = session.study.collection.presentation.viewing_ms
    if not limit_ms or trial not in {reserved.id for reserved in session.reserved}:
        return
    shown_ms = min(shown_ms, limit_ms)
    ((stored_ms, stored_viewer),) = sql.select(Trial, ["shown_ms", "viewer"], ["id"], [(trial,)])
    if stored_viewer in (None, viewer) or shown_ms > stored_ms:
        sql.update(Trial, ["shown_ms", "viewer"], [(trial, shown_ms, viewer)])
    # As with an answer, a pause of the study must not take the trial off the screen.
    session.verdict.n_accepted += 1


def add_viewings(sessions: Sequence[Session]) -> None:
    """Add `viewing` to those of the sessions' described trials that some window has shown."""
    trials = {trial["id"]: trial for session in sessions for trial in session.trials}
    for pk, shown_ms, viewer in sql.select(Trial, ["id", "shown_ms", "viewer"], ["id"], [(pk,) for pk in trials]):
        if viewer is not None:
            trials[pk]["viewing"] = {"shown_ms": shown_ms, "viewer": viewer}
