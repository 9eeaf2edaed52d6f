import logging
from typing import Any

from django.core.exceptions import TooManyFieldsSent, TooManyFilesSent
from django.db import Error as DatabaseError
from django.http import UnreadablePostError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from crowd.collection.joining import QuotasFull
from crowd.collection.returning import NotDue
from crowd.collection.sessions import NotOpen, UnknownToken
from crowd.collection.write_failures import record_write_failure
from crowd.errors import Refusal, TooMany, WrongState
from crowd.exchange.import_preview import describe_suggestions
from crowd.formats.markdown import render_markdown
from crowd.site.rate_limits import WINDOW_SECONDS
from tercet.reading import AmbiguousReading

logger = logging.getLogger(__name__)


def describe_refusal(refusal: Refusal) -> dict[str, Any]:
    if isinstance(refusal, AmbiguousReading):
        return {"detail": refusal.cause, "suggestions": describe_suggestions(refusal.suggestions)}
    return {"detail": str(refusal)}


def reply_to_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, NotOpen):
        more = {"state": error.state, "rejected": error.rejected, "debrief": render_markdown(error.debrief)}
        return Response({"detail": str(error), **more}, 409)
    if isinstance(error, QuotasFull):
        return Response({"detail": str(error), "state": "open", "shortage": error.shortage}, 409)
    if isinstance(error, NotDue):
        return Response({"detail": str(error), **error.facts}, 409)
    if isinstance(error, UnknownToken):
        return Response({"detail": str(error)}, 401, headers={"WWW-Authenticate": "Bearer"})
    if isinstance(error, TooMany):
        return Response({"detail": str(error)}, 429, headers={"Retry-After": str(WINDOW_SECONDS)})
    if isinstance(error, Refusal):
        return Response(describe_refusal(error), 409 if isinstance(error, WrongState) else 400)
    if isinstance(error, TooManyFilesSent | TooManyFieldsSent):
        return Response({"detail": "One request can carry at most 20,000 files."}, 400)
    if isinstance(error, UnreadablePostError):
        return Response({"detail": "The request broke off."}, 400)
    if isinstance(error, RecursionError):
        return Response({"detail": "The JSON is nested too deeply."}, 400)
    if isinstance(error, DatabaseError | OSError):
        logger.error("The database or the disk failed: %s", error)
        if context["request"].method != "GET" and isinstance(error, DatabaseError):
            record_write_failure()
        return Response(
            {"detail": "The server could not store this. Try again shortly."}, 503, headers={"Retry-After": "2"}
        )
    return exception_handler(error, context)
