from collections import Counter

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from crowd.analysis.withdrawal import withdraw_annotator
from crowd.collection.erasing_ids import Unsettled, erase_external_ids, list_studies_with_ids
from crowd.collection.outcomes import find_payment
from crowd.collection.review import decide_payment
from crowd.errors import Refusal
from crowd.models import Annotator, Role, Study
from crowd.studies.erasure import has_erased_ids
from crowd.web.confirmation import Question, ask_first, is_confirmed
from crowd.web.decorators import launched_study_page, render_study, show_refusal
from tercet.wording import count

PAGE_SIZE = 50


def _show_payments(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        with show_refusal(request):
            if "payment" in request.POST:
                return _return_to_row(request, _decide(request, study))
            if request.POST.get("action") == "erase":
                return _erase_ids(request, study)
            messages.success(request, _withdraw(request, study))
        return redirect("payments", study.slug)
    with_id = study.annotators.exclude(external_id="").exclude(ending=Annotator.Ending.IMPORTED).order_by("number")
    payees = [(person, find_payment(person)) for person in with_id]
    counts = Counter(payment for _, payment in payees)
    statuses = [payment for payment in Annotator.Payment if counts[payment] or payment != Annotator.Payment.BY_PANEL]
    status, sought = request.GET.get("status", ""), request.GET.get("find", "").strip()
    decided = request.GET.getlist("decided")
    shown = [
        (person, payment)
        for person, payment in payees
        if (status in ("", payment) or person.pseudonym in decided)
        and sought.lower() in f"{person.pseudonym} {person.external_id}".lower()
    ]
    context = {
        "with_ids": list_studies_with_ids(study),
        "has_erased_ids": has_erased_ids(study),
        "statuses": [(payment, counts[payment]) for payment in statuses] if payees else [],
        "n_paid_by_panel": counts[Annotator.Payment.BY_PANEL],
        "page": Paginator(shown, PAGE_SIZE).get_page(request.GET.get("page")),
        "status": status,
        "sought": sought,
    }
    return render_study(request, study, "studies/payments.html", context)


show_payments = launched_study_page(_show_payments, needs=Role.EDITOR)


def _decide(request: HttpRequest, study: Study) -> Annotator:
    number, payment = request.POST.get("number", ""), request.POST["payment"]
    annotator = study.annotators.filter(number=_read_number(number)).first()
    if not annotator or payment not in ("", *Annotator.Payment.values):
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


def _erase_ids(request: HttpRequest, study: Study) -> HttpResponse:
    try:
        n_erased = erase_external_ids(study=study, by=str(request.user), is_confirmed=is_confirmed(request))
    except Unsettled as unsettled:
        question = Question("Erase the ids now?", unsettled.reasons, "Erase the ids anyway", "payments", "Keep the ids")
        return ask_first(request, study, question)
    messages.success(request, f"Erased {count(n_erased, 'participant id')}.")
    return redirect("payments", study.slug)


def _withdraw(request: HttpRequest, study: Study) -> str:
    annotator = _find_annotator(study, request.POST.get("who", "").strip())
    withdraw_annotator(annotator=annotator, by=str(request.user))
    return f"The answers of {annotator.pseudonym} have been deleted."


def _find_annotator(study: Study, name: str) -> Annotator:
    number = _read_number(name[1:]) if name[:1] in ("A", "a") else 0
    found = list(study.annotators.filter(Q(external_id=name) | Q(number=number))) if name and name.isprintable() else []
    if len(found) != 1:
        raise Refusal(f"{'More than one' if found else 'No'} annotator has the pseudonym or id “{name}”.")
    return found[0]
