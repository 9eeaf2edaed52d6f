"""The pages about people show one session at a time."""

from django.http import Http404, HttpRequest

from crowd.errors import Refusal
from crowd.models import Study
from crowd.studies.sessions import find_session


def read_session(request: HttpRequest, study: Study) -> int:
    """The one that the link names, or else the first."""
    try:
        return find_session(study.collection, request.GET.get("session", "")) if study.has_sessions else 1
    except Refusal as refusal:
        raise Http404(str(refusal)) from refusal
