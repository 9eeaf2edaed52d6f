from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowd.media import IMAGE, MEDIA
from crowd.media.clips import MAX_SECONDS
from crowd.models import Study
from crowd.site.middleware import MAX_UPLOAD_BYTES
from crowd.studies import items
from crowd.studies.calibration import list_calibration
from crowd.studies.presentation import find_presentation_fault, find_task_fault
from crowd.web.confirmation import Question, ask_first, is_confirmed
from crowd.web.decorators import show_refusal, study_page
from crowd.web.search import read_search
from tercet.wording import count, join_words

ITEMS_PER_PAGE = 200


class ItemForm(forms.Form):
    item = forms.IntegerField()


@study_page
def show_items(request: HttpRequest, study: Study) -> HttpResponse:
    config = {
        "itemsUrl": reverse("api:items", args=[study.slug]),
        "studyUrl": reverse("api:study", args=[study.slug]),
        "maxUploadBytes": MAX_UPLOAD_BYTES,
        "media": [{"ending": medium.ending.pattern, "plays": medium.plays} for medium in MEDIA.values()],
    }
    all_items, wanted = items.list_items(study), read_search(request).casefold()
    found = [item for item in all_items if wanted in item.name.casefold()]
    context = {
        "study": study,
        "items": all_items,
        "page": Paginator(found, ITEMS_PER_PAGE).get_page(request.GET.get("page")),
        "config": config,
        "min_items": study.task_spec.least_items,
        "media": [medium for medium in MEDIA.values() if medium is not IMAGE],
        "max_seconds": MAX_SECONDS,
        "fault": study.is_draft and all_items and (find_task_fault(study) or find_presentation_fault(study)),
    }
    return render(request, "studies/items.html", context)


@require_POST
@study_page
def remove_item(request: HttpRequest, study: Study) -> HttpResponse:
    form = ItemForm(request.POST)
    if form.is_valid() and (item := study.items.filter(pk=form.cleaned_data["item"]).first()):
        uses = items.list_uses(item) if study.is_draft else []
        if uses and not is_confirmed(request):
            text = f"This also deletes the queries that show it: {join_words(uses)}."
            question = Question(f"Remove {item.name}?", text, f"Remove the {study.noun}", "items", item=item)
            return ask_first(request, study, question)
        with show_refusal(request):
            items.remove_items(study=study, items=study.items.filter(pk=item.pk))
            messages.success(request, f"Removed {join_words([item.name, *uses])}.")
            if study.collection.n_calibration and not list_calibration(study).exists():
                messages.warning(request, "No calibration query is left. Choose others, or launch with obvious ones.")
    # Back to the same page of the same search.
    return redirect(reverse("items", args=[study.slug], query=request.GET))


@require_POST
@study_page
def remove_all_items(request: HttpRequest, study: Study) -> HttpResponse:
    everything = count(study.items.count(), study.noun)
    if not is_confirmed(request):
        text = "This also deletes your calibration and any lists of queries."
        return ask_first(request, study, Question(f"Remove {everything}?", text, "Remove all", "items"))
    with show_refusal(request):
        items.remove_items(study=study, items=study.items.all())
        messages.success(request, f"Removed {everything}.")
    return redirect("items", study.slug)
