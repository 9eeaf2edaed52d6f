"""An annotator's requests: joining, answering and stopping. Each is atomic."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import F, Max, QuerySet
from django.utils import timezone

from crowd.collection import ledger
from crowd.collection.answers import Verdict, store_answers
from crowd.collection.batches import Batcher
from crowd.collection.outcomes import find_closing_ending
from crowd.collection.quota import expire_holds, save_annotator
from crowd.collection.receipts import hash_receipt, make_receipt
from crowd.collection.screening import find_forced_ending, judge_annotator, owes_comprehension
from crowd.collection.statements import gather_writes
from crowd.collection.tokens import derive_token, hash_token
from crowd.collection.trials import HELD_TRIALS, find_shortage, give_out_trials, list_held
from crowd.errors import Refusal, WrongState
from crowd.models import Annotator, Study
from crowd.studies.history import find_consent_version
from crowd.studies.locking import lock_study
from crowd.studies.panels import clean_external_id, find_exit

Ending = Annotator.Ending


class NotOpen(WrongState):
    def __init__(self, study: Study, rejected: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__("This study has not started yet." if study.is_draft else f"This study is {study.state}.")
        self.state = study.state
        self.rejected = list(rejected)
        self.debrief = study.debrief if study.state == Study.State.CLOSED else ""


class NoPlace(WrongState):
    def __init__(self, shortage: str) -> None:
        super().__init__("This study has no free place now.")
        self.shortage = shortage


class UnknownToken(Refusal):
    def __init__(self) -> None:
        super().__init__("This token is unknown.")


@dataclass
class Session:
    study: Study
    annotator: Annotator
    verdict: Verdict
    # Only for the browser that joined.
    receipt: str | None = None

    @property
    def trials(self) -> list[ledger.HeldTrial]:
        return [] if self.annotator.ending else list_held(self.annotator)


def count_arrival(*, slug: str) -> None:
    Study.objects.filter(slug=slug, state=Study.State.OPEN).update(n_arrivals=F("n_arrivals") + 1)


def has_joined(study: Study, external_id: str, join_key: str) -> bool:
    if join_key and Annotator.objects.filter(receipt_hash=hash_receipt(make_receipt(study.pk, join_key))).exists():
        return True
    return bool(external_id) and _filter_by_id(study, external_id).exists()


def join_study(
    *,
    study: Study,
    external_id: str = "",
    join_key: str = "",
    consent_version: int | None = None,
    is_simulated: bool = False,
    can_wait: bool = False,
) -> tuple[Session, bool]:
    """Return the session, and whether the annotator is new. The same `join_key` makes a repeated request harmless.

    A newcomer who `can_wait` and finds no place is not enrolled, unless there is an exit to give them.
    """
    external_id = clean_external_id(study, external_id)
    receipt = make_receipt(study.pk, join_key or secrets.token_hex(16))
    with lock_study(study.pk) as study:
        annotator = Annotator.objects.filter(receipt_hash=hash_receipt(receipt)).first()
        if not annotator and external_id and (known := _filter_by_id(study, external_id).first()):
            return _advance(study, known, Verdict()), False
        is_new = annotator is None
        if annotator is None:
            shortage = _admit(study, can_wait)
            annotator = _enrol(study, external_id, receipt, consent_version, is_simulated)
            # Calibrating someone who can get no query would only waste their time.
            end_session(annotator, shortage and Ending.FULL)
        session = _advance(study, annotator, Verdict())
        session.receipt = receipt
        return session, is_new


def submit_answers(*, token: str, answers: Sequence[Any]) -> Session:
    _check_token(token)
    if not connection.in_atomic_block:
        return _batcher.submit((token, answers))
    # The batcher's thread would not see the caller's own transaction.
    (outcome,) = _submit_together([(token, answers)])
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


@transaction.atomic
@gather_writes()
def _submit_together(requests: Sequence[tuple[str, Sequence[Any]]]) -> list[Session | Exception]:
    hashes = [hash_token(token) for token, _ in requests]
    studies, changed = ledger.lock_studies(hashes), set()
    loaded = ledger.load_annotators(hashes)
    outcomes: list[Session | Exception] = []
    for token_hash, (_, answers) in zip(hashes, requests, strict=True):
        try:
            study, annotator = _find(studies, token_hash, loaded.pop(token_hash, None))
            verdict = store_answers(study, annotator, answers)
            outcomes.append(_advance(study, annotator, verdict))
        except (UnknownToken, NotOpen) as refusal:  # Both come before any write.
            outcomes.append(refusal)
        else:
            changed |= {study} if verdict.changes_results else set()
    for study in changed:
        ledger.mark_answers_changed(study)
    return outcomes


_batcher = Batcher(_submit_together)


def answer_comprehension(*, token: str, attempt: int, choice: str) -> Session:
    """`attempt` counts from 1, so that a request sent twice does not use up both tries."""
    with _lock(token) as (study, annotator):
        is_awaited = owes_comprehension(study, annotator) and attempt == annotator.comprehension_errors + 1
        if is_awaited and not annotator.ending:
            if choice not in study.comprehension_options:
                raise Refusal("Choose one of the options.")
            annotator.has_understood = choice == study.comprehension_options[0]
            annotator.comprehension_errors += not annotator.has_understood
            annotator.save(update_fields=["has_understood", "comprehension_errors"])
        return _advance(study, annotator, Verdict())


def stop_session(*, token: str) -> Session:
    """End a session early. Its answers stay and its held places reopen."""
    with _lock(token) as (study, annotator):
        end_session(annotator, Ending.STOPPED)
        return _advance(study, annotator, Verdict())


def end_session(annotator: Annotator, ending: str) -> None:
    """The first ending stands, since a code may have been given for it."""
    if ending and not annotator.ending:
        annotator.ending, annotator.ended_at = ending, timezone.now()
        annotator.save(update_fields=["ending", "ended_at"])


@contextmanager
def _lock(token: str) -> Iterator[tuple[Study, Annotator]]:
    _check_token(token)
    token_hash = hash_token(token)
    with transaction.atomic():
        yield _find(ledger.lock_studies([token_hash]), token_hash)


def _check_token(token: str) -> None:
    if not (token.isascii() and token.isprintable()):
        raise UnknownToken


def _find(locked: dict[int, Study], token_hash: str, annotator: Annotator | None = None) -> tuple[Study, Annotator]:
    """Only what was read under the lock is true, and an earlier request of the batch may have expired overdue holds."""
    if not annotator or (annotator.holds_until and annotator.holds_until < timezone.now()):
        annotator = ledger.load_annotators([token_hash]).get(token_hash)
    if annotator is None or annotator.study_id not in locked:
        raise UnknownToken
    return locked[annotator.study_id], annotator


def _filter_by_id(study: Study, external_id: str) -> QuerySet[Annotator]:
    # SQLite uses the partial index only if the query repeats its condition.
    return study.annotators.exclude(external_id="").filter(external_id=external_id)


def _admit(study: Study, can_wait: bool) -> str:
    """Refuse a newcomer, or return the shortage of places that they meet, if any."""
    if not study.is_open:
        raise NotOpen(study)
    expire_holds(study)
    # Someone who is paid is not asked to wait for nothing.
    if (shortage := find_shortage(study)) and can_wait and not find_exit(study, Ending.FULL):
        raise NoPlace(shortage)
    return shortage


def _enrol(study: Study, external_id: str, receipt: str, consent_version: int | None, is_simulated: bool) -> Annotator:
    receipt_hash = hash_receipt(receipt)
    return study.annotators.create(
        number=(study.annotators.aggregate(last=Max("number"))["last"] or 0) + 1,
        external_id=external_id,
        receipt_hash=receipt_hash,
        token_hash=hash_token(derive_token(receipt_hash)),
        consent_version=find_consent_version(study, consent_version),
        is_simulated=is_simulated,
    )


def _advance(study: Study, annotator: Annotator, verdict: Verdict) -> Session:
    if not (study.is_open or annotator.ending or verdict.n_accepted):
        if not (ending := find_closing_ending(study, annotator)):
            raise NotOpen(study, verdict.rejected)
        end_session(annotator, ending)
    end_session(annotator, find_forced_ending(study, annotator))
    was_holding = _renew_holds(annotator)
    # The counts of places must be current before more are assigned. Most answers change none, and need one write.
    if not was_holding or judge_annotator(study, annotator)[0] != annotator.status:
        save_annotator(study, annotator, was_holding=was_holding)
    if study.is_open and not annotator.ending:
        _refill(study, annotator)
    if not annotator.held and (study.is_open or annotator.n_answers >= study.session_length):
        end_session(annotator, Ending.COMPLETED)
        _renew_holds(annotator)
    save_annotator(study, annotator, was_holding=True)
    return Session(study, annotator, verdict)


def _renew_holds(annotator: Annotator) -> bool:
    was_holding = bool(annotator.holds_until)
    annotator.holds_until = None if annotator.ending else timezone.now() + timedelta(seconds=settings.HOLD_SECONDS)
    return was_holding


def _refill(study: Study, annotator: Annotator) -> None:
    """The reconciler expires holds every second, so a request looks only when it runs short of places."""
    give_out_trials(study, annotator)
    if len(annotator.held) < min(HELD_TRIALS, study.session_length - annotator.n_answers):
        expire_holds(study, but=annotator)
        give_out_trials(study, annotator)
