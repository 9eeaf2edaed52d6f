"""What the web server runs. It serves what a crowd of annotators asks for, and passes everything else to Django.

Django's handling of a request costs several times more than storing an answer does, and holds a thread while the
answer waits for its batch. So the well-formed requests are taken here, by the same functions as in their views.
Whatever is unusual or invalid goes to Django, which keeps its errors the same.
"""

import logging
import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from a2wsgi.asgi_typing import Receive

from crowd.site.threads import Scope

from crowd.site.threads import call_in_thread, pass_to_django, read_body, wrap_future  # isort: skip  # It sets Django up.

import orjson
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port, validate_host
from django.middleware.clickjacking import XFrameOptionsMiddleware
from django.middleware.security import SecurityMiddleware
from rest_framework.exceptions import ValidationError
from whitenoise.middleware import WhiteNoiseMiddleware

from crowd.api import images, sessions
from crowd.api.errors import reply_to_error
from crowd.collection import requests
from crowd.collection.tokens import hash_token
from crowd.site.middleware import MAX_REQUEST_BYTES, set_content_policy

logger = logging.getLogger(__name__)

Headers = Iterable[tuple[str, str]]
Reply = tuple[int, Headers, bytes | Path]

VISITS = {
    "/api/v1/answers/": sessions.read_answers,
    "/api/v1/comprehension/": sessions.read_comprehension,
    "/api/v1/questionnaire/": sessions.read_questionnaire,
    "/api/v1/stop/": sessions.read_stop,
}
JOIN = re.compile(r"/api/v1/studies/([-\w]+)/annotators/", re.ASCII)
ARRIVAL = re.compile(r"/api/v1/arrivals/([-\w]+)/", re.ASCII)
BEARER = re.compile(r"Bearer ([!-~]+)")
# The web server streams a larger file itself, so that a slow connection holds neither a thread nor memory.
MAX_READ_BYTES = 500_000
JSON = [("Content-Type", "application/json")]

_static_files = WhiteNoiseMiddleware().files


async def application(scope: Scope, receive: Receive, send: Callable[[Any], Awaitable[None]]) -> None:
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    path, reply, body = scope["path"], None, None
    has_repeats = len(headers) < len(list(scope["headers"]))
    if not has_repeats and _is_allowed(headers.get("host", ""), headers.get("x-forwarded-proto")):
        if scope["method"] == "GET" and "range" not in headers:
            reply = _read_image(path) or _read_static_file(path, headers)
        elif scope["method"] == "POST" and _is_for_collection(path, headers):
            body = await read_body(receive)
            # A body that is invalid, or was cut short, is left to Django.
            with suppress(ValueError, ValidationError):
                reply = await _collect(scope, headers, orjson.loads(body) if body else {})
    if reply is None:
        return await pass_to_django(scope, receive, send, body)
    status, own, content = reply
    encoded = [(name.encode(), value.encode()) for name, value in own]
    await send({"type": "http.response.start", "status": status, "headers": encoded + _list_security_headers()})
    if isinstance(content, Path):
        return await send({"type": "http.response.pathsend", "path": str(content)})
    return await send({"type": "http.response.body", "body": content})


async def _collect(scope: Scope, headers: dict[str, str], data: Any) -> Reply | None:
    """It raises only before the request is submitted."""
    if read_visit := VISITS.get(scope["path"]):
        if not (bearer := BEARER.fullmatch(headers.get("authorization", ""))):
            return None
        visit = read_visit(hash_token(bearer[1]), data)
        return await _reply(_serve_visit(visit), sessions.describe_session)
    sender = HttpRequest()
    sender.META = {"REMOTE_ADDR": scope["client"][0], "HTTP_X_FORWARDED_FOR": headers.get("x-forwarded-for", "")}
    if join := JOIN.fullmatch(scope["path"]):
        future = requests.submit(join[1], sessions.read_application(sender, join[1], data))
        return await _reply(wrap_future(future), sessions.describe_admission)
    future = requests.submit(scope["path"].split("/")[-2], sessions.read_arrival(sender))
    return await _reply(wrap_future(future), sessions.describe_arrival)


async def _serve_visit(visit: requests.Visit) -> Any:
    slug = requests.recall_slug(visit.token_hash) or await call_in_thread(partial(requests.find_slug, visit.token_hash))
    return await wrap_future(requests.submit(slug, visit))


async def _reply(outcome: Awaitable[Any], describe: Callable[[Any], tuple[Any, int]]) -> Reply:
    headers: Headers = JSON
    try:
        data, status = describe(await outcome)
    except Exception as error:
        (request := HttpRequest()).method = "POST"
        if response := reply_to_error(error, {"request": request}):
            data, status = response.data, response.status_code
            headers = (dict(response.items()) | dict(JSON)).items()
        else:
            logger.exception("An annotator's request failed")
            data, status = {"detail": "The server met an unexpected error."}, 500
    content = b"" if data is None else orjson.dumps(data)
    return status, [*headers, ("Content-Length", str(len(content)))] if content else [], content


def _is_for_collection(path: str, headers: dict[str, str]) -> bool:
    if not (path in VISITS or JOIN.fullmatch(path) or ARRIVAL.fullmatch(path)):
        return False
    length = headers.get("content-length", "")
    is_json = headers.get("content-type", "").lower() in ("application/json", "application/json; charset=utf-8")
    return length == "0" or (is_json and length.isdecimal() and int(length) <= MAX_REQUEST_BYTES)


def _read_image(path: str) -> Reply | None:
    if known := images.PUBLIC_FILES.get(path):
        # A deleted study's file is gone, whichever process deleted it.
        with suppress(OSError):
            is_large = known.path.stat().st_size > MAX_READ_BYTES
            return 200, known.headers, known.path if is_large else known.path.read_bytes()
    return None


def _read_static_file(path: str, headers: dict[str, str]) -> Reply | None:
    if not (file := _static_files.get(path)):
        return None
    response = file.get_response("GET", {f"HTTP_{name.upper().replace('-', '_')}": headers[name] for name in headers})
    if not response.file:
        return int(response.status), response.headers, b""
    with response.file:
        return int(response.status), response.headers, response.file.read()


@lru_cache(maxsize=100)
def _is_allowed(host: str, scheme: str | None) -> bool:
    domain, _ = split_domain_port(host)
    needs_redirect = settings.SECURE_SSL_REDIRECT and scheme not in (None, "https")
    return bool(domain) and validate_host(domain, settings.ALLOWED_HOSTS) and not needs_redirect


@lru_cache
def _list_security_headers() -> list[tuple[bytes, bytes]]:
    """Those that Django's middleware gives every response."""
    request, response = HttpRequest(), HttpResponse()
    request.META["HTTP_X_FORWARDED_PROTO"] = "https"
    del response["Content-Type"]
    SecurityMiddleware(set_content_policy(XFrameOptionsMiddleware(lambda _: response)))(request)  # type: ignore[arg-type]
    return [(name.encode(), value.encode()) for name, value in response.items()]
