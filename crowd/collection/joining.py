"""Letting people into a session of a study, and giving them their conditions."""

import random
import secrets
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from crowd.collection.blocks import choose_order, make_schedule, measure_room
from crowd.collection.materials import get_materials
from crowd.collection.outcomes import receives_latecomers
from crowd.collection.quota import count_free_queries, expire_reservations, find_shortage
from crowd.collection.receipts import hash_receipt, make_receipt
from crowd.collection.returning import make_up_id, require_due
from crowd.collection.sessions import NotOpen, Visit, advance, serve_visits
from crowd.collection.state import Session
from crowd.collection.tokens import derive_token, hash_token, issue_token
from crowd.collection.trials import RESERVED_TRIALS
from crowd.errors import Refusal, WrongState
from crowd.models import Annotator, Condition, Study, sql
from crowd.models.annotators import N_ORDINARY_ANSWERS
from crowd.models.packing import pack_integers
from crowd.studies.conditions import find_condition
from crowd.studies.history import find_consent_version
from crowd.studies.panels import clean_external_id, find_exit
from crowd.studies.sessions import find_session


class QuotasFull(WrongState):
    def __init__(self, shortage: str) -> None:
        super().__init__("This study has no free place now.")
        self.shortage = shortage


@dataclass(frozen=True)
class Application:
    """A request to join. The same `join_key` makes a repeated one harmless."""

    external_id: str = ""
    join_key: str = ""
    condition: str = ""
    session: str = ""
    consent_version: int | None = None
    # Such a newcomer is not enrolled if the quotas are full, unless they come from a panel or there is an exit.
    can_wait: bool = False
    is_simulated: bool = False
    # Told "new", "returning" or "waiting" before anything is stored, and may refuse.
    limit_rate: Callable[[str], None] = lambda _: None


@dataclass(frozen=True)
class Admission:
    session: Session
    is_new: bool
    token: str
    # Only for the browser that joined.
    receipt: str | None
    condition: Condition | None


class Place(NamedTuple):
    """What a newcomer gets. With a shortage, they get no trials."""

    condition_ids: Sequence[int]
    block_length: int | None = None
    shortage: str = ""


def select_by_external_id(study: Study, external_ids: Collection[str]) -> QuerySet[Annotator]:
    # SQLite uses the partial index only if the query repeats its condition.
    return study.annotators.exclude(external_id="").filter(external_id__in=set(external_ids) - {""})


def find_linked_condition(conditions: list[Condition], name: str) -> list[Condition]:
    """The conditions that someone with this link may go to."""
    if not name or len(conditions) == 1:
        return conditions
    if not (condition := find_condition(conditions, name, by_base_name=True)):
        raise Refusal("This study has no such condition.")
    return [condition]


def serve_applications(study: Study, applications: Sequence[Application]) -> list[Admission | Refusal]:
    """Needs the study's lock."""
    entrance, outcomes = _Entrance(study, applications), list[Admission | Refusal]()
    for application in applications:
        try:
            outcomes.append(entrance.admit(application))
        except Refusal as refusal:
            outcomes.append(refusal)
    entrance.store_newcomers()
    return outcomes


class _Entrance:
    """Decides about people one after another, and stores the newcomers together."""

    def __init__(self, study: Study, applications: Sequence[Application]) -> None:
        self._study, self._n_applications = study, len(applications)
        self._newcomers: list[Session] = []
        self._consent_versions: dict[int | None, int] = {}
        # By condition: so many queries have quota left, at least, once the newcomers have their first trials.
        self._n_free: Counter[int] = Counter()
        numbers = range(1, study.collection.n_sessions + 1)
        keys = [one.join_key for one in applications if one.join_key]
        hashes = {hash_receipt(make_receipt(study.pk, key, number)) for key in keys for number in numbers}
        known = sql.load(Annotator, ["id", "token_hash", "receipt_hash"], "receipt_hash", list(hashes))
        self._by_receipt = {annotator.receipt_hash: annotator for annotator in known}
        with_id = select_by_external_id(study, [one.external_id for one in applications])
        self._by_external_id = {(one.external_id, one.session): one for one in with_id}

    def admit(self, application: Application) -> Admission:
        """A refusal leaves nothing to undo. A newcomer's session is complete after `store_newcomers`."""
        study, external_id = self._study, clean_external_id(self._study.collection, application.external_id)
        number = find_session(study.collection, application.session)
        receipt = make_receipt(study.pk, application.join_key or secrets.token_hex(16), number)
        own = self._by_receipt.get(receipt_hash := hash_receipt(receipt))
        if known := own or (self._by_external_id.get((external_id, number)) if external_id else None):
            application.limit_rate("returning")
            self.store_newcomers()
            (session,) = serve_visits(study, [Visit(known.token_hash)])
            if isinstance(session, Refusal):
                raise session
        else:
            session = self._enrol(application, number, external_id, receipt_hash)
            self._by_receipt[receipt_hash] = self._by_external_id[external_id, number] = session.annotator
        condition = get_materials(study).conditions.get(session.annotator.condition_id or 0)
        token = issue_token(known or session.annotator)
        return Admission(session, not known, token, receipt if own or not known else None, condition)

    def store_newcomers(self) -> None:
        if self._newcomers:
            Annotator.objects.bulk_create(session.annotator for session in self._newcomers)
            advance(self._study, self._newcomers)
        self._newcomers = []
        self._n_free.clear()

    def _enrol(self, application: Application, session_number: int, external_id: str, receipt_hash: str) -> Session:
        study = self._study
        if not (study.is_open or receives_latecomers(study)):
            application.limit_rate("waiting" if application.can_wait else "new")
            raise NotOpen(study)
        if study.is_rehearsal and not application.is_simulated:
            raise WrongState("This is a rehearsal with simulated annotators, which nobody can join.")
        if session_number > 1:
            # It limits the guessing of ids too.
            application.limit_rate("returning")
            earlier = require_due(study, external_id, session_number)
            place = self._continue(earlier)
        else:
            earlier, place = None, self._find_place(application.condition)
        shortage = place.shortage
        # Someone who is paid is not asked to wait for nothing.
        must_wait = (
            shortage
            and application.can_wait
            and not (study.collection.panel or find_exit(study.collection, Annotator.Ending.FULL))
        )
        # Those who wait ask again and again, which must not use up the joins of their address.
        application.limit_rate("waiting" if must_wait else "new")
        if must_wait:
            raise QuotasFull(shortage)
        if (shown := application.consent_version) not in self._consent_versions:
            self._consent_versions[shown] = find_consent_version(study, shown)
        annotator = Annotator(
            study=study,
            condition_id=place.condition_ids[0],
            blocks=pack_integers(place.condition_ids) if len(place.condition_ids) > 1 else b"",
            block_length=place.block_length,
            number=earlier.number if earlier else next(self._numbers),
            session=session_number,
            # The researcher's decision was about the person.
            override=earlier.override if earlier and earlier.override == Annotator.Override.EXCLUDE else "",
            external_id=external_id or (make_up_id() if study.collection.has_sessions else ""),
            receipt_hash=receipt_hash,
            token_hash=hash_token(derive_token(receipt_hash)),
            consent_version=self._consent_versions[shown],
            is_simulated=application.is_simulated,
        )
        if shortage:
            # Calibrating someone who can get no query would only waste their time.
            annotator.ending, annotator.ended_at = Annotator.Ending.FULL, timezone.now()
        else:
            annotator.schedule = make_schedule(study, annotator)
            self._sizes[place.condition_ids[0]] += 1
            self._n_free[place.condition_ids[0]] -= max(0, RESERVED_TRIALS - (study.collection.n_calibration or 0))
        self._newcomers.append(session := Session(study, annotator))
        return session

    def _continue(self, earlier: Annotator) -> Place:
        """In a later session, a person keeps their conditions, their order and their number of trials."""
        materials = get_materials(self._study)
        before, now = (materials.list_conditions(earlier.session + step) for step in (0, 1))
        successors = {old.pk: new.pk for old, new in zip(before, now, strict=True)}
        length = earlier.block_length or earlier.n_ordinary_answers or self._study.collection.n_ordinary_trials
        return Place([successors[pk] for pk in earlier.block_ids], length, "" if self._study.is_open else "closed")

    def _find_place(self, name: str) -> Place:
        study, conditions = self._study, get_materials(self._study).list_conditions(1)
        has_blocks = study.collection.is_within and len(conditions) > 1
        allowed = conditions if has_blocks else find_linked_condition(conditions, name)
        ranked = sorted(allowed, key=lambda condition: (self._sizes[condition.pk], random.random()))
        if not study.is_open:
            return Place([ranked[0].pk], shortage="closed")
        if not (has_blocks or study.collection.asks_whole_list):
            return self._share_quotas(ranked)
        self.store_newcomers()
        shortages = []
        for ids in [[one.pk for one in conditions]] if has_blocks else [[one.pk] for one in ranked]:
            length, shortage = measure_room(study, ids)
            if length:
                return Place(choose_order(ids) if has_blocks else ids, length)
            shortages.append(shortage)
        return Place([ranked[0].pk], shortage="busy" if "busy" in shortages else "full")

    def _share_quotas(self, ranked: list[Condition]) -> Place:
        """The first of these conditions that has quota left."""
        for condition in ranked:
            if self._n_free[condition.pk] <= 0:
                if condition.pk in self._n_free:
                    self.store_newcomers()
                most = RESERVED_TRIALS * self._n_applications
                self._n_free[condition.pk] = count_free_queries(self._study, condition.pk, most)
            if self._n_free[condition.pk]:
                return Place([condition.pk])
        return Place([ranked[0].pk], shortage=find_shortage(self._study, [condition.pk for condition in ranked]))

    @cached_property
    def _sizes(self) -> Counter[int]:
        """How many people each condition has who are kept or active. Who left without an answer to use is neither."""
        expire_reservations(self._study)
        if len(get_materials(self._study).conditions) == 1:
            return Counter()
        people = self._study.annotators.exclude(status=Annotator.Status.EXCLUDED).alias(n=N_ORDINARY_ANSWERS)
        present = people.filter(Q(reserved_until__isnull=False) | Q(n__gt=0))
        return Counter(dict(present.values_list("condition").annotate(Count("id"))))

    @cached_property
    def _numbers(self) -> Iterator[int]:
        return count(self._study.annotators.aggregate(last=Max("number", default=0))["last"] + 1)
