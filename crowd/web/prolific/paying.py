"""Paying through Prolific: one page shows the people and the total, and its button queues them."""

from decimal import Decimal
from typing import cast

from django import forms
from django.contrib import messages
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowd.errors import Refusal
from crowd.models import Payout, Recruitment, Role, Study, User
from crowd.prolific import paying
from crowd.prolific.following import find_recruitment, refresh
from crowd.prolific.mismatches import list_mismatches
from crowd.prolific.tokens import require_payer
from crowd.web.confirmation import Question, ask_first, is_confirmed
from crowd.web.decorators import launched_study_page, show_refusal
from crowd.web.prolific.waiting import wait_for_prolific
from tercet.wording import count, join_words

NOTHING_TO_PAY = "Nobody is waiting for an approval or for these bonuses, so nothing was sent."


class BonusForm(forms.Form):
    """In the address, which the review and its confirmation share."""

    per_person = forms.DecimalField(min_value=0, max_value=1_000, decimal_places=4, required=False)
    per_answer = forms.DecimalField(min_value=0, max_value=10, decimal_places=4, required=False)

    def clean(self) -> dict[str, Decimal]:
        return {name: amount or Decimal(0) for name, amount in self.cleaned_data.items()}


def describe_payouts(request: HttpRequest, study: Study) -> dict[str, object]:
    if not (recruitment := find_recruitment(study)):
        return {}
    payouts = recruitment.payouts.all()
    sums = payouts.values("kind", "state").annotate(n=Count("id"), cents=Sum("amount"))
    return {
        "recruitment": recruitment,
        "is_payer": request.user == recruitment.payer,
        "payouts": {f"{row['kind']}_{row['state']}": row for row in sums},
        "n_waiting": payouts.filter(state=Payout.State.WAITING).count(),
        "n_overdue": paying.select_overdue(recruitment).count(),
        "faults": payouts.exclude(fault="").values("state", "fault").annotate(n=Count("id")).order_by("-n")[:3],
    }


def _pay(request: HttpRequest, study: Study) -> HttpResponse:
    user = cast(User, request.user)
    with show_refusal(request):
        if not (recruitment := find_recruitment(study)):
            raise Refusal("Tercet did not put this study on Prolific, so pay with the lists.")
        if "cancel" in request.POST:
            paying.cancel_waiting(recruitment=recruitment, by=user)
            return redirect("payments", study.slug)
        require_payer(recruitment, user)
        if "give_up" in request.POST:
            return _give_up(request, study, recruitment)
        if not (form := BonusForm(request.GET)).is_valid():
            raise Refusal("Enter a bonus of 0 to 1,000 per annotator, and of 0 to 10 per answer.")
        if not is_confirmed(request):
            return _review(request, study, recruitment, **form.cleaned_data)
        seen = set(request.POST.get("seen", "").split())
        _report(request, paying.confirm_payment(recruitment=recruitment, by=user, seen=seen, **form.cleaned_data), seen)
    return redirect("payments", study.slug)


pay = launched_study_page(_pay, needs=Role.EDITOR)


def _review(
    request: HttpRequest, study: Study, recruitment: Recruitment, per_person: Decimal, per_answer: Decimal
) -> HttpResponse:
    with wait_for_prolific():
        report = refresh(recruitment)
        if not (lines := paying.plan_payment(study, recruitment, per_person, per_answer)):
            messages.info(request, NOTHING_TO_PAY)
            return redirect("payments", study.slug)
        quote = paying.quote_bonuses(recruitment, lines)
    rewards, bonuses = sum(line.reward for line in lines), sum(line.bonus for line in lines)
    context = {
        "study": study,
        "currency": recruitment.currency,
        "lines": lines,
        "seen": " ".join(line.key for line in lines),
        "rewards": rewards,
        "bonuses": bonuses,
        "fees": quote - bonuses,
        "total": rewards + quote,
        "n_mismatches": len(list_mismatches(study, report)),
    }
    return render(request, "prolific/confirm_payment.html", context)


def _report(request: HttpRequest, lines: list[paying.Line], seen: set[str]) -> None:
    if not lines:
        messages.info(request, NOTHING_TO_PAY)
        return
    messages.success(request, f"Paying {count(len(lines), 'person', 'people')}. You can leave this page.")
    if n_changed := len(seen) - len(lines):
        changed = count(n_changed, "person", "people")
        messages.warning(request, f"What is owed to {changed} changed while you read, so review the payment again.")


def _give_up(request: HttpRequest, study: Study, recruitment: Recruitment) -> HttpResponse:
    if not is_confirmed(request) and (overdue := paying.select_overdue(recruitment).select_related("annotator")):
        people = join_words([payout.annotator.external_id for payout in overdue])
        text = (
            f"Tercet sent bonuses for {people}, and Prolific does not show them. "
            "Look at these submissions on Prolific. If the bonuses are not there either, you can pay them again."
        )
        return ask_first(request, study, Question("Were they not paid?", text, "They were not paid", "payments"))
    paying.give_up_overdue(recruitment=recruitment, by=cast(User, request.user))
    return redirect("payments", study.slug)
