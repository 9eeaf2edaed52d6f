"""Carrying out confirmed payouts, so that nobody is paid twice.

An approval is safe to repeat. Paying a bonus is not, so it is marked as sent, on disk, before the request leaves.
Whatever happens then, it is never sent again unless Prolific said that it did nothing. It is only looked for there.
"""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from crowd.collection.outcomes import find_payment
from crowd.models import Annotator, Payout, ProlificReport, Recruitment
from crowd.prolific.client import MAX_BONUSES, Client, Declined, ProlificError, Submission, Unavailable
from crowd.prolific.following import APPROVED, read_report
from crowd.prolific.mismatches import group_submissions
from crowd.prolific.tokens import connect

Kind, State = Payout.Kind, Payout.State
FIRST_LOOK = timedelta(seconds=10)


def carry_out_payouts() -> None:
    for recruitment in Recruitment.objects.filter(pk__in=_select_due().values("recruitment"), study__purge_at=None):
        try:
            with connect(recruitment) as client:
                _Sender(recruitment, client).send()
        except ProlificError as error:
            later = timezone.now() + timedelta(seconds=error.pause_seconds)
            _select_due().filter(recruitment=recruitment).update(due_at=later, fault=str(error))


def _select_due() -> QuerySet[Payout]:
    return Payout.objects.filter(state__in=[State.WAITING, State.SENT], due_at__lte=timezone.now())


class _Sender:
    def __init__(self, recruitment: Recruitment, client: Client) -> None:
        self._recruitment, self._client = recruitment, client
        self._submissions = group_submissions(read_report(recruitment))

    def send(self) -> None:
        due = _select_due().filter(recruitment=self._recruitment).select_related("annotator").order_by("id")
        for payout in due.filter(kind=Kind.APPROVAL):
            if self._is_still_wanted(payout):
                self._approve(payout)
        bonuses = [one for one in due.filter(kind=Kind.BONUS, state=State.WAITING) if self._is_still_wanted(one)]
        for start in range(0, len(bonuses), MAX_BONUSES):
            self._pay_bonuses(bonuses[start : start + MAX_BONUSES])
        for payout in due.filter(state=State.SENT):
            self._look_for(payout)

    def _is_still_wanted(self, payout: Payout) -> bool:
        """Prolific may have been down for hours since the confirmation."""
        payout.refresh_from_db()
        annotator = Annotator.objects.get(pk=payout.annotator_id)
        if payout.state == State.WAITING and find_payment(annotator) == Annotator.Payment.UNPAID:
            _update([payout], state=State.CANCELLED, fault="")
            return False
        return payout.state == State.WAITING

    def _approve(self, payout: Payout) -> None:
        submission = self._find_submissions(payout)[0].id
        try:
            self._client.approve(submission)
        except Declined as error:
            if self._client.read_submission(submission).status != APPROVED:
                _update([payout], state=State.CANCELLED, fault=str(error))
                return
        _update([payout], state=State.PAID, fault="")
        ProlificReport.objects.filter(recruitment=self._recruitment).update(due_at=timezone.now())

    def _pay_bonuses(self, payouts: list[Payout]) -> None:
        # Prolific knows of bonuses that were paid by hand, or after the backup that this site was restored from.
        amounts = {payout: min(payout.amount, payout.total - self._add_bonuses(payout)) for payout in payouts}
        _update([payout for payout in payouts if amounts[payout] <= 0], state=State.PAID, fault="")
        payouts = [payout for payout in payouts if amounts[payout] > 0]
        if not payouts:
            return
        cents = {self._find_submissions(payout)[0].id: amounts[payout] for payout in payouts}
        try:
            bulk_bonus = self._client.set_up_bonuses(self._recruitment.remote_id, cents)
            if _claim(payouts):
                self._pay_once(bulk_bonus.id, payouts)
        except Declined as error:
            _update(payouts, state=State.CANCELLED, fault=str(error))

    def _pay_once(self, bulk_bonus: str, payouts: list[Payout]) -> None:
        try:
            self._client.pay_bonuses(bulk_bonus)
        except Unavailable:
            _update(payouts, state=State.WAITING, sent_at=None, due_at=timezone.now())
            raise

    def _look_for(self, payout: Payout) -> None:
        if self._add_bonuses(payout) >= payout.total:
            _update([payout], state=State.PAID, fault="")
        else:
            now = timezone.now()
            _update([payout], due_at=now + max(FIRST_LOOK, (now - (payout.sent_at or now)) / 2), fault="")

    def _add_bonuses(self, payout: Payout) -> int:
        details = [self._client.read_submission(submission.id) for submission in self._find_submissions(payout)]
        return sum(round(cents) for detail in details for cents in detail.bonus_payments or [])

    def _find_submissions(self, payout: Payout) -> list[Submission]:
        if not (submissions := self._submissions.get(payout.annotator.external_id)):
            raise Unavailable("Prolific has not listed this submission yet.")
        return submissions


def _claim(payouts: list[Payout]) -> bool:
    """All or none, since the request pays them all. Some may just have been cancelled."""
    now = timezone.now()
    with transaction.atomic():
        waiting = Payout.objects.filter(pk__in=[payout.pk for payout in payouts], state=State.WAITING)
        is_whole = waiting.update(state=State.SENT, sent_at=now, due_at=now + FIRST_LOOK, fault="") == len(payouts)
        transaction.set_rollback(not is_whole)
    return is_whole


def _update(payouts: list[Payout], **fields: object) -> None:
    Payout.objects.filter(pk__in=[payout.pk for payout in payouts]).update(**fields)
