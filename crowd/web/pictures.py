"""Pictures in a study's instructions."""

from collections.abc import Callable
from functools import partial
from mimetypes import types_map

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from crowd.errors import Refusal
from crowd.models import Picture, Study
from crowd.studies import pictures
from crowd.studies.access import is_public, require_member
from crowd.web.decorators import collection_page


@require_safe
def send_picture(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    # PostgreSQL cannot compare with a NUL, and no name has one.
    picture = get_object_or_404(Picture, study__slug=slug, study__purge_at=None, name=name.replace("\0", "/"))
    if not is_public(picture.study):
        require_member(request.user, picture.study)
    caching = "private, no-cache" if picture.study.is_draft else "private, max-age=86400"
    return HttpResponse(picture.content, types_map[f".{picture.extension}"], headers={"Cache-Control": caching})


@require_POST
@collection_page
def change_pictures(request: HttpRequest, study: Study) -> HttpResponse:
    """Return only the list, so that what is typed into the form around it stays."""
    changes: list[Callable[[], object]] = []
    changes += [partial(pictures.store_upload, study, upload) for upload in request.FILES.getlist("file")]
    changes += [partial(pictures.remove_picture, study, name) for name in request.POST.getlist("remove")]
    faults = []
    for change in changes:
        try:
            change()
        except Refusal as refusal:
            faults.append(str(refusal))
    return render(request, "settings/picture_list.html", {"study": study, "faults": faults})


urlpatterns = [
    path("s/<slug:slug>/pictures/<str:name>", send_picture, name="picture"),
    path("studies/<slug:slug>/pictures/", change_pictures, name="change-pictures"),
]
