"""What to pay through Prolific, and the payer's confirmation of it. `sending` then does the paying."""

from collections.abc import Collection
from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from crowd.collection.outcomes import find_payment
from crowd.exchange.payments import list_bonuses
from crowd.models import Annotator, Payout, Recruitment, Study, User
from crowd.prolific.client import MAX_BONUSES
from crowd.prolific.following import APPROVED, AWAITING, find_recruitment, read_report
from crowd.prolific.mismatches import UNDER_WAY, group_submissions
from crowd.prolific.tokens import connect, require_payer
from crowd.studies.history import log_change
from crowd.studies.locking import lock_study
from crowd.studies.planning import spell_cents
from tercet.wording import count

Kind, State = Payout.Kind, Payout.State
# Prolific pays bonuses "in the following minutes".
OVERDUE_AFTER = timedelta(hours=1)


class Line(NamedTuple):
    annotator: Annotator
    submission: str
    # Zero unless they are to be approved.
    reward: int
    bonus: int
    # With the bonuses that they have had.
    total_bonus: int

    @property
    def key(self) -> str:
        """What the payer saw of it."""
        return f"{self.annotator.pk}:{self.reward}:{self.bonus}:{self.total_bonus}"


def plan_payment(study: Study, recruitment: Recruitment, per_person: Decimal, per_answer: Decimal) -> list[Line]:
    """A bonus is what a person should have in all, so the same amounts pay only those who have not had them."""
    report = read_report(recruitment)
    there, live = group_submissions(report), recruitment.payouts.exclude(state=State.CANCELLED)
    approved = set(live.filter(kind=Kind.APPROVAL).values_list("annotator", flat=True))
    unsettled = set(live.filter(kind=Kind.BONUS).exclude(state=State.PAID).values_list("annotator", flat=True))
    bonuses = {bonus.annotator.pk: bonus for bonus in list_bonuses(study, per_person, per_answer)}
    lines = []
    for annotator in study.annotators.filter(session=1).exclude(external_id="").order_by("number"):
        submission = there.get(annotator.external_id, [None])[0]
        if submission is None or submission.status in UNDER_WAY:
            continue
        is_owed = find_payment(annotator) == Annotator.Payment.APPROVED and annotator.pk not in approved
        reward = report.reward if is_owed and submission.status == AWAITING else 0
        bonus = None if annotator.pk in unsettled else bonuses.get(annotator.pk)
        if reward or bonus:
            lines.append(Line(annotator, submission.id, reward, bonus.due if bonus else 0, bonus.total if bonus else 0))
    return lines


def quote_bonuses(recruitment: Recruitment, lines: Collection[Line]) -> int:
    """What they would take from the balance, with Prolific's fee and any tax. This pays nothing."""
    bonuses = [(line.submission, line.bonus) for line in lines if line.bonus]
    with connect(recruitment) as client:
        parts = [dict(bonuses[start : start + MAX_BONUSES]) for start in range(0, len(bonuses), MAX_BONUSES)]
        return sum(round(client.set_up_bonuses(recruitment.remote_id, part).total_amount) for part in parts)


def confirm_payment(
    *, recruitment: Recruitment, by: User, per_person: Decimal, per_answer: Decimal, seen: Collection[str]
) -> list[Line]:
    """Queue the lines that the payer has `seen` and that still hold. So a second confirmation queues none."""
    require_payer(recruitment, by)
    with lock_study(recruitment.study_id) as study:
        lines = [line for line in plan_payment(study, recruitment, per_person, per_answer) if line.key in seen]
        Payout.objects.bulk_create(
            Payout(recruitment=recruitment, annotator=line.annotator, kind=kind, amount=amount, total=line.total_bonus)
            for line in lines
            for kind, amount in ((Kind.APPROVAL, line.reward), (Kind.BONUS, line.bonus))
            if amount
        )
        if lines:
            # The new attempt takes the place of any that failed.
            recruitment.payouts.filter(state=State.CANCELLED).delete()
            approvals = count(sum(bool(line.reward) for line in lines), "approval")
            bonuses = spell_cents(sum(line.bonus for line in lines), recruitment.currency)
            log_change(study, str(by), f"Confirmed {approvals} and bonuses of {bonuses} on Prolific.")
    return lines


def list_paid(study: Study) -> set[str]:
    """The ids of those who have their reward, whether Tercet or the researcher approved them."""
    if not (recruitment := find_recruitment(study)):
        return set()
    there = group_submissions(read_report(recruitment))
    approvals = recruitment.payouts.filter(kind=Kind.APPROVAL, state=State.PAID)
    by_hand = {participant for participant, (submission, *_) in there.items() if submission.status == APPROVED}
    return by_hand | set(approvals.values_list("annotator__external_id", flat=True))


def select_overdue(recruitment: Recruitment) -> QuerySet[Payout]:
    return recruitment.payouts.filter(state=State.SENT, sent_at__lt=timezone.now() - OVERDUE_AFTER)


def cancel_waiting(*, recruitment: Recruitment, by: User) -> None:
    if n_cancelled := recruitment.payouts.filter(state=State.WAITING).update(state=State.CANCELLED, fault=""):
        log_change(recruitment.study, str(by), f"Cancelled {count(n_cancelled, 'payment')} that had not been sent.")


def give_up_overdue(*, recruitment: Recruitment, by: User) -> None:
    """The payer has seen on Prolific that these bonuses never arrived, so they can be confirmed anew."""
    require_payer(recruitment, by)
    if n_lost := select_overdue(recruitment).update(state=State.CANCELLED, fault=""):
        log_change(recruitment.study, str(by), f"Declared {count(n_lost, 'bonus', 'bonuses')} on Prolific as not paid.")
