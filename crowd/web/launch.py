from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crowd.analysis.closing import find_closing_reason
from crowd.collection.returning import count_awaited
from crowd.models import Study
from crowd.studies import design, life_cycle, planning, query_lists, staging
from crowd.studies.erasure import has_erased_ids
from crowd.studies.launch_warnings import list_launch_warnings
from crowd.studies.locking import lock_study
from crowd.studies.stopping import lift_closing_rule
from crowd.web.confirmation import Question, ask_first, is_confirmed
from crowd.web.decorators import collection_page, show_refusal, study_page
from crowd.web.design_choice import list_cards, list_offers
from crowd.web.features import describe_feature_choice
from crowd.web.payments import render_payments
from crowd.web.prolific.recruiting import offers_codes
from crowd.web.query_pictures import picture_first_queries
from crowd.web.readiness import list_checks
from crowd.web.settings_forms import BudgetForm
from tercet.designs import DESIGNS, USUAL_DESIGNS
from tercet.wording import count


@study_page
def launch_study(request: HttpRequest, study: Study) -> HttpResponse:
    if not study.is_draft:
        return redirect(study)
    if request.method == "POST":
        with show_refusal(request):
            return redirect(life_cycle.launch_study(study=study, by=str(request.user)))
    return _show_plan(request, study, BudgetForm(study))


@require_POST
@collection_page
def set_budget(request: HttpRequest, study: Study) -> HttpResponse:
    with lock_study(study.pk) as current:
        if (form := BudgetForm(current, request.POST)).is_valid():
            life_cycle.update_study(study=study, by=str(request.user), **form.changes)
            return redirect("launch" if study.is_draft else "payments", study.slug)
    return _show_plan(request, study, form) if study.is_draft else render_payments(request, study, form)


@study_page
def count_stored_queries(request: HttpRequest, study: Study) -> HttpResponse:
    return JsonResponse({"n_stored": staging.count_staged_queries(study) // study.conditions.count()})


def _show_plan(request: HttpRequest, study: Study, form: BudgetForm) -> HttpResponse:
    n_items = study.items.count()
    context = {"study": study, "n_items": n_items, "features": describe_feature_choice(study)}
    if n_items < study.task_spec.least_items:
        return render(request, "launch/needs_items.html", context)
    chosen, n_listed = study.collection.design_spec, design.count_queries(study)
    budgets, todos = planning.compare_designs(study), planning.list_todos(study)
    context |= {
        "form": form,
        "budget": budgets.get(chosen) or planning.plan_budget(study),
        "design": chosen,
        "design_summary": chosen.summarise(study.task_spec),
        "cards": list_cards(study, budgets, n_items),
        "is_usual_design": chosen in USUAL_DESIGNS,
        "offers": list_offers(study, budgets, n_items, n_listed),
        "savings": planning.estimate_savings(study),
        "first_queries": picture_first_queries(study, query_lists.select_queries(study)) if chosen.uses_list else [],
        "n_listed": n_listed,
        "conditions": list(study.conditions.all()),
        "n_calibration": planning.count_calibration(study),
        "warnings": list_launch_warnings(study),
        "blockers": [todo for todo in todos if todo.blocks_launch],
        "todos": [todo for todo in todos if not todo.blocks_launch],
        "offers_codes": offers_codes(request, study),
        **list_checks(study),
    }
    return render(request, "launch/launch.html", context)


@require_POST
@collection_page
def move_study(request: HttpRequest, study: Study) -> HttpResponse:
    state = request.POST.get("state", "")
    if state in (Study.State.OPEN, Study.State.PAUSED, Study.State.CLOSED):
        question = _question_closing(study) if state == Study.State.CLOSED else _question_reopening(study, state)
        if question and not is_confirmed(request):
            return ask_first(request, study, question)
        with show_refusal(request):
            life_cycle.move_study(study=study, state=state, by=str(request.user))
    return redirect(study)


def _question_closing(study: Study) -> Question | None:
    if study.state == Study.State.CLOSED or not (n_awaited := count_awaited(study)):
        return None
    text = f"{count(n_awaited, 'person is', 'people are')} still due for a later session, and could not take part."
    return Question("Close the study now?", text, "Close anyway", "due", "See who is due")


def _question_reopening(study: Study, state: str) -> Question | None:
    if has_erased_ids(study):
        # It will be refused, with the reason.
        return None
    other = ("stopping", "Change when it closes")
    if lift_closing_rule(study.collection):
        text = f"The study closed because {study.collection.closed_because}. Reopening it now removes that limit."
        return Question("Reopen without the limit?", text, "Remove the limit and reopen", *other)
    if state == Study.State.OPEN and not study.is_open and (reason := find_closing_reason(study)):
        text = f"The study would close again at once, because {reason}."
        return Question("Reopen the study?", text, "Reopen anyway", *other)
    return None


@require_POST
@collection_page
def choose_design(request: HttpRequest, study: Study) -> HttpResponse:
    if request.POST.get("design") in DESIGNS:
        with show_refusal(request):
            life_cycle.update_study(study=study, design=request.POST["design"])
    return redirect("launch", study.slug)


@study_page
def show_import(request: HttpRequest, study: Study) -> HttpResponse:
    return render(request, "studies/import.html", {"study": study}) if study.is_draft else redirect(study)
