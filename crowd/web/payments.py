from collections import Counter

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from crowd.collection.erasing_ids import list_studies_with_ids
from crowd.collection.outcomes import find_payment
from crowd.collection.review import decide_payment
from crowd.errors import Refusal
from crowd.models import Annotator, Role, Study
from crowd.prolific.paying import list_paid
from crowd.studies.erasure import has_erased_ids
from crowd.studies.panels import is_paid_by_panel
from crowd.web.decorators import launched_study_page, show_refusal
from crowd.web.prolific.paying import describe_payouts
from crowd.web.session_choice import read_session
from crowd.web.settings_forms import BudgetForm

PAGE_SIZE = 15
Payment = Annotator.Payment


def _show_payments(request: HttpRequest, study: Study) -> HttpResponse:
    if study.is_imported:
        return redirect("annotators", study.slug)
    if request.method == "POST":
        with show_refusal(request):
            return _return_to_row(request, _decide(request, study))
        return redirect("payments", study.slug)
    return render_payments(request, study, BudgetForm(study))


show_payments = launched_study_page(_show_payments, needs=Role.EDITOR)


def render_payments(request: HttpRequest, study: Study, form: BudgetForm) -> HttpResponse:
    session = read_session(request, study)
    with_id = study.annotators.filter(session=session).exclude(external_id="").order_by("number")
    # Prolific has a study of its own for each later session, which Tercet does not follow.
    paid, payouts = (list_paid(study), describe_payouts(request, study)) if session == 1 else (set(), {})
    payees = [(person, Payment.BY_PANEL if person.external_id in paid else find_payment(person)) for person in with_id]
    counts = Counter(payment for _, payment in payees)
    statuses = [payment for payment in Payment if counts[payment] or payment != Payment.BY_PANEL]
    status, sought = request.GET.get("status", ""), request.GET.get("find", "").strip()
    decided = request.GET.getlist("decided")
    shown = [
        (person, payment)
        for person, payment in payees
        if (status in ("", payment) or person.pseudonym in decided)
        and sought.lower() in f"{person.pseudonym} {person.external_id}".lower()
    ]
    context = {
        "study": study,
        "form": form,
        "session": study.collection.name_session(session),
        "with_ids": list_studies_with_ids(study),
        "has_erased_ids": has_erased_ids(study),
        "statuses": [(payment, counts[payment]) for payment in statuses] if payees else [],
        "has_screen_out_code": is_paid_by_panel(study.collection, "screened_out"),
        "page": Paginator(shown, PAGE_SIZE).get_page(request.GET.get("page")),
        "status": status,
        "sought": sought,
    }
    return render(request, "collect/payments.html", context | payouts)


def _decide(request: HttpRequest, study: Study) -> Annotator:
    number, payment = request.POST.get("number", ""), request.POST.get("payment")
    annotator = study.annotators.filter(number=_read_number(number), session=read_session(request, study)).first()
    if not annotator or payment is None or payment not in ("", *Payment.values):
        raise Refusal("Choose an annotator and a payment status from the list.")
    decide_payment(annotator=annotator, payment=payment, by=str(request.user))
    return annotator


def _return_to_row(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    """A decided row stays in a filtered list, or the next person's buttons would move under the pointer."""
    query = request.GET.copy()
    if query.get("status"):
        query.setlist("decided", [*query.getlist("decided"), annotator.pseudonym][-PAGE_SIZE:])
    return redirect(reverse("payments", args=[annotator.study.slug], query=query, fragment=annotator.pseudonym))


def _read_number(text: str) -> int:
    """Nobody has the number 0."""
    return int(text) if text.isdecimal() and len(text) < 9 else 0
