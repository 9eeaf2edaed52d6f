from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from crowd.analysis.parameters import list_standard
from crowd.analysis.renewal import renew_results
from crowd.analysis.runs import list_reported_runs
from crowd.analysis.sources import read_question_kinds
from crowd.analysis.withdrawal import uses_withdrawn_answers
from crowd.exchange.methods_text import write_methods
from crowd.models import Study
from crowd.tasks import send_on_commit
from crowd.web.decorators import go_back, launched_study_page


@launched_study_page
def show_export(request: HttpRequest, study: Study) -> HttpResponse:
    runs = [run for run in list_reported_runs(study) if run.is_published]
    context = {"study": study, "runs": runs, "methods": write_methods(study)}
    context["has_free_text"] = "text" in read_question_kinds(study).values()
    # The overview's map renews itself.
    context["stale"] = stale = [run for run in runs if run.is_out_of_date and not run.is_automatic]
    context["uses_withdrawn"] = any(map(uses_withdrawn_answers, stale))
    # "Run all analyses" would leave these out of date.
    standard = list_standard(study)
    context["stale_others"] = [run for run in stale if run.method not in standard]
    return render(request, "studies/export.html", context)


@require_POST
@launched_study_page
def renew(request: HttpRequest, study: Study) -> HttpResponse:
    send_on_commit(*renew_results(study=study))
    return go_back(request, study)
