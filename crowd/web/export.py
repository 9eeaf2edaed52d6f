from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from crowd.analysis.runs import find_latest_runs
from crowd.analysis.withdrawal import uses_withdrawn_answers
from crowd.exchange.methods_text import write_methods
from crowd.models import Run, Study
from crowd.web.decorators import launched_study_page


@launched_study_page
def show_export(request: HttpRequest, study: Study) -> HttpResponse:
    runs = [run for run in find_latest_runs(study, status=Run.Status.DONE) if run.method != Run.ANNOTATORS]
    context = {"study": study, "runs": runs, "methods": write_methods(study)}
    context["uses_withdrawn"] = any(map(uses_withdrawn_answers, runs))
    return render(request, "studies/export.html", context | {"is_stale": any(run.is_out_of_date for run in runs)})
