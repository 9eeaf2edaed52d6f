"""The page that places new items on a map."""

from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowd.analysis.features import find_feature_run
from crowd.analysis.new_items import (
    NO_MAP,
    can_place,
    find_tested_map,
    list_new_items,
    place_new_items,
    remove_new_items,
)
from crowd.analysis.runs import find_current_map
from crowd.models import Run, Study
from crowd.web.decorators import choose_shown_condition, launched_study_page
from crowd.web.live_map import locate_files
from crowd.web.results.views import read_id

N_LISTED = 100


@launched_study_page
def show_new_items(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        wanted = request.POST.get("remove", "")
        if wanted == "all":
            remove_new_items(study=study)
        elif item_id := read_id(wanted):
            remove_new_items(study=study, item_id=item_id)
        return redirect(request.get_full_path())
    run, items = _find_map(request, study), list_new_items(study)
    context: dict[str, object] = {"study": study, "condition": run and run.condition, "no_map": NO_MAP}
    if run and can_place(run):
        n_waiting = items.filter(features=None).count()
        context |= {
            "map_run": run,
            "files": locate_files(run),
            "placed": place_new_items(run),
            "tested": find_tested_map(run),
            "listed": items.order_by("-id").values("id", "name")[:N_LISTED],
            "n_items": items.count(),
            "n_waiting": n_waiting,
            "feature_run": find_feature_run(study) if n_waiting else None,
            "last_id": items.aggregate(last=Max("id"))["last"],
        }
    return render(request, "results/new_items.html", context)


def _find_map(request: HttpRequest, study: Study) -> Run | None:
    """The run that the link names, or else a condition's own map, which gets another number at each refresh."""
    if "run" in request.GET:
        return study.runs.filter(pk=read_id(request.GET["run"])).first()
    return find_current_map(choose_shown_condition(request, study))
