from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crowd.analysis.closing import find_closing_reason
from crowd.models import Collection, Study
from crowd.studies import design, life_cycle, planning, query_lists, staging
from crowd.studies.erasure import has_erased_ids
from crowd.studies.items import MIN_ITEMS
from crowd.studies.launch_warnings import list_launch_warnings
from crowd.studies.locking import lock_study
from crowd.studies.settings import find_design_obstacle
from crowd.studies.stopping import lift_closing_rule
from crowd.web.confirmation import Question, ask_first, is_confirmed
from crowd.web.decorators import collection_page, show_refusal, study_page
from crowd.web.features import describe_feature_choice
from crowd.web.settings_forms import BudgetForm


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
            return redirect("launch", study.slug)
    return _show_plan(request, study, form)


@study_page
def count_stored_queries(request: HttpRequest, study: Study) -> HttpResponse:
    return JsonResponse({"n_stored": staging.count_staged_queries(study) // study.conditions.count()})


def _show_plan(request: HttpRequest, study: Study, form: BudgetForm) -> HttpResponse:
    n_items, todos = study.items.count(), planning.list_todos(study)
    context = {
        "study": study,
        "form": form,
        "n_items": n_items,
        "budget": planning.plan_budget(study) if n_items >= MIN_ITEMS else None,
        "designs": planning.compare_designs(study) if n_items >= MIN_ITEMS else {},
        "savings": planning.estimate_savings(study),
        "features": describe_feature_choice(study),
        "first_queries": query_lists.list_first_queries(study)
        if study.collection.design == Collection.Design.OWN
        else [],
        "n_listed": design.count_queries(study),
        "conditions": list(study.conditions.all()),
        "allows_tree": not find_design_obstacle(study, Collection.Design.TREE),
        "n_tree_queries": design.count_tree_queries(n_items),
        "n_calibration": planning.count_calibration(study),
        "warnings": list_launch_warnings(study),
        "blockers": [todo for todo in todos if todo.blocks_launch],
        "todos": [todo for todo in todos if not todo.blocks_launch],
    }
    return render(request, "studies/launch.html", context)


@require_POST
@collection_page
def move_study(request: HttpRequest, study: Study) -> HttpResponse:
    state = request.POST.get("state", "")
    if state in (Study.State.OPEN, Study.State.PAUSED, Study.State.CLOSED):
        if (
            state != Study.State.CLOSED
            and not is_confirmed(request)
            and (question := _question_reopening(study, state))
        ):
            return ask_first(request, study, question)
        with show_refusal(request):
            life_cycle.move_study(study=study, state=state, by=str(request.user))
    return redirect(study)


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
    if request.POST.get("design") in Collection.Design.values:
        with show_refusal(request):
            life_cycle.update_study(study=study, design=request.POST["design"])
    return redirect("launch", study.slug)


@study_page
def show_import(request: HttpRequest, study: Study) -> HttpResponse:
    return render(request, "studies/import.html", {"study": study}) if study.is_draft else redirect(study)
