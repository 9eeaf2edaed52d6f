"""Checking and storing answers. Each is checked separately, so that an invalid one cannot block a browser's others."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.utils import timezone

from crowd.collection.state import TRIAL_FIELDS, ReservedTrial, Session
from crowd.errors import Refusal
from crowd.models import Annotator, Answer, Trial, sql
from crowd.models.packing import pack_floats, pack_integers, unpack_floats, unpack_integers
from tercet.tasks.procedure import Control, Response
from tercet.wording import spell_number

MAX_RESPONSE_MS = 10**12
MAX_TRIAL_ID = 2**53
MAX_PLAYS = 10**9


class Details(NamedTuple):
    """Fields of `Answer`."""

    touched: bool | None
    response_ms: int | None
    shown_ms: int | None
    plays: bytes | None


ANSWER_FIELDS = (*TRIAL_FIELDS, "trial", "response", *Details._fields, "condition", "received_at")


class NewAnswer(NamedTuple):
    session: Session
    trial: ReservedTrial
    response: Response
    details: Details


def check_answers(session: Session, submitted: Sequence[Any]) -> list[NewAnswer]:
    """Fill in the session's verdict, and return the answers that are not stored yet. It writes nothing."""
    task, control, verdict = session.study.task_spec, session.study.procedure.control, session.verdict
    reserved = {trial.id: trial for trial in session.reserved}
    items: dict[int, Sequence[int]] = {trial.id: trial.items for trial in session.reserved}
    responses: dict[int, Response] = {}
    if others := set(map(_read_trial_id, submitted)) - reserved.keys() - {None}:
        stored = session.annotator.answers.filter(trial__in=others).values_list("trial", "items", "response")
        for trial_id, shown, numbers in stored:
            assert trial_id
            items[trial_id], responses[trial_id] = unpack_integers(shown), task.read_response(unpack_floats(numbers))
    new = []
    for entry in submitted:
        trial_id = _read_trial_id(entry)
        try:
            if trial_id is None or trial_id not in items:
                raise Refusal("This trial was not given to you.")
            response = control.read(entry.get(control.field), items[trial_id], task.options)
            details = _read_details(entry, len(items[trial_id]))
        except Refusal as refusal:
            verdict.rejected.append({"trial": trial_id, "reason": str(refusal)})
            continue
        verdict.n_accepted += 1
        if trial_id not in responses:
            new.append(NewAnswer(session, reserved[trial_id], response, details))
        if responses.setdefault(trial_id, response) != response:
            verdict.already_answered.append(trial_id)
    return new


def store_answers(answers: Sequence[NewAnswer]) -> None:
    """Each answer replaces its trial. It leaves the annotators' new counts for the caller to save."""
    now, rows = sql.spell_time(timezone.now()), []
    for session, trial, response, details in answers:
        annotator, shown = session.annotator, (trial.query, trial.kind, trial.correct, pack_integers(trial.items))
        numbers = pack_floats(response.to_numbers())
        rows.append((annotator.pk, *shown, trial.id, numbers, *details, annotator.condition_id, now))
        session.reserved.remove(trial)
        _count_answer(annotator, session.study.procedure.control, trial, response)
    sql.insert(Answer, ANSWER_FIELDS, rows)
    sql.delete(Trial, [answer.trial.id for answer in answers])


def _count_answer(annotator: Annotator, control: Control[Any], trial: ReservedTrial, response: Response) -> None:
    annotator.n_answers += 1
    match trial.kind:
        case "calibration":
            is_right = control.is_correct(response, trial.correct)
            annotator.calibration_right += is_right
            annotator.calibration_wrong += not is_right
        case "attention":
            is_right = control.is_attentive(response, trial.correct)
            annotator.attention_right += is_right
            annotator.attention_wrong += not is_right
        case "repeat":
            annotator.n_repeat_answers += 1
        case "shared":
            annotator.n_shared_answers += 1


def _read_trial_id(entry: Any) -> int | None:
    value = entry.get("trial") if isinstance(entry, dict) else None
    return value if type(value) is int and 0 < value < MAX_TRIAL_ID else None


def _read_details(entry: dict[str, Any], n_items: int) -> Details:
    response_ms, shown_ms = _read_ms(entry, "response_ms"), _read_ms(entry, "shown_ms")
    touched, plays = entry.get("touched"), entry.get("plays")
    if touched is not None and not isinstance(touched, bool):
        raise Refusal("touched must be true or false.")
    if plays is not None and not (type(plays) is list and len(plays) == n_items and all(map(_is_count, plays))):
        number = spell_number(n_items)
        raise Refusal(f"plays must be {number} whole numbers, 0 or more, in the order of the trial's items.")
    return Details(touched, response_ms, shown_ms, None if plays is None else pack_integers(plays))


def _read_ms(entry: dict[str, Any], name: str) -> int | None:
    if (ms := entry.get(name)) is None:
        return None
    if not (type(ms) in (int, float) and 0 <= ms <= MAX_RESPONSE_MS):
        raise Refusal(f"{name} must be a number of milliseconds, 0 or more.")
    return round(ms)


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value <= MAX_PLAYS
