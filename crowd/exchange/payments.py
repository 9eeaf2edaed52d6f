"""Who is to be paid. These files have participant ids, and exclusion plays no part in them."""

from collections.abc import Iterator
from decimal import Decimal
from math import ceil
from typing import NamedTuple

from django.db.models import QuerySet, Sum

from crowd.collection.outcomes import find_payment, name_outcome
from crowd.models import Annotator, Payout, Study
from crowd.studies.access import require_collection
from crowd.studies.sessions import list_names
from tercet.files.csv_writing import write_csv, write_lines

Payment = Annotator.Payment

COLUMNS = [
    "participant_id",
    "outcome",
    "n_answers",
    "minutes",
    "withdrew",
    "consent_version",
    "consented_at",
    "payment",
]
CENT = Decimal("0.01")


class Bonus(NamedTuple):
    """In cents."""

    annotator: Annotator
    total: int
    # Less what Tercet has paid, or is paying, through Prolific.
    due: int


def export_payments(study: Study, session: int | None = None) -> Iterator[bytes]:
    """By default, of all sessions."""
    people = list(_list_payees(study, session))
    rows = (
        [
            *[person.external_id, name_outcome(person) or "unfinished", person.n_paid_answers],
            _count_minutes(person),
            *[bool(person.withdrawn_at), person.consent_version, person.consented_at.isoformat(timespec="seconds")],
            find_payment(person).value,
            *filter(None, [person.session_name]),
        ]
        for person in people
    )
    columns = [*COLUMNS, "session"] if study.has_sessions else COLUMNS
    return write_csv(columns, rows, names=[*(person.external_id for person in people), *list_names(study.collection)])


def export_approvals(study: Study, session: int) -> Iterator[bytes]:
    payees = _list_payees(study, session)
    return write_lines([[one.external_id] for one in payees if find_payment(one) == Payment.APPROVED])


def export_bonuses(study: Study, session: int, per_person: Decimal, per_answer: Decimal) -> Iterator[bytes]:
    """One `id,amount` per line, as Prolific expects."""
    bonuses = list_bonuses(study, per_person, per_answer, session)
    return write_lines([[bonus.annotator.external_id, bonus.due * CENT] for bonus in bonuses])


def list_bonuses(study: Study, per_person: Decimal, per_answer: Decimal, session: int = 1) -> list[Bonus]:
    """A bonus is for work, so it takes at least one answer. Those who await a decision get only that per answer."""
    payouts = Payout.objects.filter(recruitment__study=study, kind=Payout.Kind.BONUS)
    covered = dict(payouts.exclude(state=Payout.State.CANCELLED).values_list("annotator").annotate(Sum("amount")))
    bonuses = []
    for person in _list_payees(study, session):
        payment = find_payment(person)
        if payment in (Payment.APPROVED, Payment.UNDECIDED) and person.n_paid_answers:
            fixed = per_person if payment == Payment.APPROVED else 0
            total = ceil((fixed + per_answer * person.n_paid_answers) / CENT)
            bonuses.append(Bonus(person, total, total - covered.get(person.pk, 0)))
    return [bonus for bonus in bonuses if bonus.due > 0]


def _count_minutes(person: Annotator) -> float | None:
    if not person.ended_at:
        return None
    # Someone who is turned away has their ending a moment before their consent is stored.
    return round(max(0.0, (person.ended_at - person.consented_at).total_seconds()) / 60, 1)


def _list_payees(study: Study, session: int | None) -> QuerySet[Annotator]:
    require_collection(study, "An imported study has nobody to pay.")
    people = study.annotators.exclude(external_id="").order_by("session", "number")
    return people.filter(session=session) if session else people
