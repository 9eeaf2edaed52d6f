"""Serving annotators who have joined: check, store, update the person, give out the next trials."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from crowd.collection.answers import NewAnswer, check_answers, store_answers
from crowd.collection.materials import get_materials
from crowd.collection.outcomes import describe_outcome, find_closing_ending
from crowd.collection.quota import mark_answers_changed, update_status
from crowd.collection.screening import find_forced_ending, owes_comprehension
from crowd.collection.state import Rejection, Session, load_sessions, save_annotators
from crowd.collection.trials import describe_trial, give_out_trials
from crowd.collection.viewing import add_viewings
from crowd.errors import Refusal, WrongState
from crowd.models import Annotator, Study

Ending = Annotator.Ending


class NotOpen(WrongState):
    def __init__(self, study: Study, rejected: Sequence[Rejection] = ()) -> None:
        super().__init__("This study has not started yet." if study.is_draft else f"This study is {study.state}.")
        self.state = study.state
        self.rejected = list(rejected)
        self.debrief = study.collection.debrief if study.state == Study.State.CLOSED else ""


class UnknownToken(Refusal):
    def __init__(self) -> None:
        super().__init__("This token is unknown.")


@dataclass(frozen=True)
class Visit:
    """A request by someone who has joined."""

    token_hash: str
    answers: Sequence[Any] = ()
    # What else it does. It may refuse, but then must have changed nothing.
    action: Callable[[Session], None] | None = None


def serve_visits(study: Study, visits: Sequence[Visit]) -> list[Session | Refusal]:
    """Needs the study's lock, and visits by different people. Each step is one statement for all of them."""
    sessions = load_sessions(study, [visit.token_hash for visit in visits])
    outcomes: list[Session | Refusal] = []
    answers: list[NewAnswer] = []
    for visit in visits:
        try:
            if not (session := sessions.get(visit.token_hash)):
                raise UnknownToken
            answers += _check(session, visit)
            outcomes.append(session)
        except Refusal as refusal:
            outcomes.append(refusal)
    advance(study, [outcome for outcome in outcomes if isinstance(outcome, Session)], answers)
    return outcomes


def advance(study: Study, sessions: Sequence[Session], answers: Sequence[NewAnswer] = ()) -> None:
    """Needs the study's lock."""
    until = timezone.now() + timedelta(seconds=settings.RESERVATION_SECONDS)
    # A late answer replaces a trial, which must first be reserved again.
    for session in sessions:
        if not session.annotator.reserved_until:
            update_status(study, session.annotator, until, bool(session.reserved))

    store_answers(answers)
    if any(answer.trial.kind in ("ordinary", "shared") and answer.session.annotator.is_kept for answer in answers):
        mark_answers_changed(study)

    for session in sessions:
        end_session(session.annotator, find_forced_ending(study.collection, session.annotator))
        update_status(study, session.annotator, None if session.annotator.ending else until, bool(session.reserved))

    active = [session for session in sessions if not session.annotator.ending]
    if study.is_open:
        give_out_trials(study, active, [session.annotator.pk for session in sessions])
    for session in active:
        if not session.reserved and (study.is_open or session.annotator.n_answers >= session.length):
            end_session(session.annotator, Ending.COMPLETED)
            update_status(study, session.annotator, None, has_trials=False)

    save_annotators([session.annotator for session in sessions])
    for session in sessions:
        session.outcome = describe_outcome(study, session.annotator)
        if not session.annotator.ending:
            _describe_trials(session)
    if study.collection.presentation.viewing_ms:
        add_viewings(sessions)


def _describe_trials(session: Session) -> None:
    study, annotator, materials = session.study, session.annotator, get_materials(session.study)
    session.trials = [describe_trial(study.task_spec, trial, materials.items) for trial in session.reserved]
    if study.collection.is_within:
        condition = materials.conditions[annotator.condition_id or 0]
        for trial in session.trials:
            trial["question"] = condition.shown_question
        if annotator.blocks:
            session.block = {
                "number": annotator.block + 1,
                "total": len(annotator.block_ids),
                "question": condition.shown_question,
                "instructions": condition.shown_instructions,
            }


def answer_comprehension(session: Session, *, attempt: int, choice: str) -> None:
    """`attempt` counts from 1, so that a request sent twice does not use up both tries."""
    study, annotator = session.study, session.annotator
    if (
        owes_comprehension(study.collection, annotator)
        and attempt == annotator.comprehension_errors + 1
        and not annotator.ending
    ):
        if choice not in study.collection.comprehension_options:
            raise Refusal("Choose one of the options.")
        annotator.has_understood = choice == study.collection.comprehension_options[0]
        annotator.comprehension_errors += not annotator.has_understood


def stop_session(session: Session) -> None:
    """End it early. Its answers stay and its reservations end."""
    end_session(session.annotator, Ending.STOPPED)


def end_session(annotator: Annotator, ending: str) -> None:
    """The first ending stands, since a code may have been given for it."""
    if ending and not annotator.ending:
        annotator.ending, annotator.ended_at = ending, timezone.now()
        annotator.save(update_fields=["ending", "ended_at"])


def _check(session: Session, visit: Visit) -> list[NewAnswer]:
    study, annotator, answers = session.study, session.annotator, check_answers(session, visit.answers)
    if visit.action:
        visit.action(session)
    if not (study.is_open or annotator.ending or session.verdict.n_accepted):
        if not (ending := find_closing_ending(study, annotator)):
            raise NotOpen(study, session.verdict.rejected)
        end_session(annotator, ending)
    return answers
