"""What monitors ask, and what pages say when the database cannot store answers."""

import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.defaults import server_error

from crowd.upkeep.address import read_challenge
from crowd.upkeep.storage import can_store_answers


def check_health(request: HttpRequest) -> HttpResponse:
    """Answers need only the database, so neither workers nor the broker count here."""
    if can_store_answers():
        return HttpResponse("ok\n", content_type="text/plain")
    return HttpResponse("The database cannot store answers.\n", status=503, content_type="text/plain")


@never_cache
def answer_challenge(request: HttpRequest, key: str) -> HttpResponse:
    text = read_challenge(key)
    return HttpResponse(text, status=200 if text else 404, content_type="text/plain")


def show_server_error(request: HttpRequest) -> HttpResponse:
    if not isinstance(sys.exception(), OperationalError | InterfaceError):
        return server_error(request)
    # Without the request, since looking up its user needs the database.
    return HttpResponse(render_to_string("503.html"), status=503)
