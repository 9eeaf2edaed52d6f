"""Runs Django, which blocks, in threads behind the event loop.

Django's own ASGI handler would copy each upload to a temporary file first, and hold each download in memory.
"""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing
from queue import SimpleQueue
from typing import Any, TypeVar
from urllib.parse import quote_from_bytes

from a2wsgi import WSGIMiddleware
from a2wsgi.asgi_typing import HTTPRequestEvent, HTTPScope, ReceiveEvent, SendEvent
from django.db import close_old_connections

from crowd.site.environment import WEB_THREADS
from crowd.site.middleware import MAX_REQUEST_BYTES
from crowd.site.wsgi import application

T = TypeVar("T")
PRINTABLE = bytes(range(33, 127))

_ended: SimpleQueue[tuple[Future[Any], asyncio.Future[Any]]] = SimpleQueue()
_is_waking = threading.Lock()


class Scope(HTTPScope, total=False):
    # It ends when the client has gone.
    departure: asyncio.Task[None]


async def pass_to_django(scope: Scope, receive: Any, send: Any, body: bytes | None = None) -> None:
    """`body` is given if it was read already."""
    n_missing = int(dict(scope["headers"]).get(b"content-length", 0))
    # A slow sender then holds no thread, and a refusal leaves the connection fit for the next request.
    if body is None and n_missing <= MAX_REQUEST_BYTES:
        body = await read_body(receive) if n_missing else b""

    async def read() -> ReceiveEvent:
        nonlocal n_missing
        message: HTTPRequestEvent = await receive() if body is None else {"type": "http.request", "body": body}
        n_missing -= len(message.get("body", b""))
        # The start of a table must not pass for all of it.
        if n_missing > 0 and not message.get("more_body"):
            raise ConnectionAbortedError("The request broke off.")
        return message

    async def reply(message: SendEvent) -> None:
        # The web server closes a connection that has an unread body, and does not always tell the client.
        if message["type"] == "http.response.start" and body is None and n_missing > 0:
            message["headers"] = [*message["headers"], (b"connection", b"close")]
        await send(message)

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    scope["query_string"] = quote_from_bytes(scope["query_string"], PRINTABLE).encode()
    if scope["method"] != "GET":
        await _django(scope, read, reply)
        return
    # Nothing else tells a download that nobody is listening any more.
    scope["departure"] = asyncio.create_task(watch())
    try:
        await _django(scope, read, reply)
    finally:
        scope["departure"].cancel()


async def read_body(receive: Any) -> bytes:
    chunks = [await receive()]
    while chunks[-1].get("more_body"):
        chunks.append(await receive())
    return b"".join(chunk.get("body", b"") for chunk in chunks)


def wrap_future(future: Future[T]) -> asyncio.Future[T]:
    """As `asyncio.wrap_future`, but futures that end together wake the loop once. Each waking is a system call."""
    loop = asyncio.get_running_loop()
    waiter = loop.create_future()

    def announce(_: Future[T]) -> None:
        _ended.put((future, waiter))
        if _is_waking.acquire(blocking=False):
            loop.call_soon_threadsafe(_hand_over)

    future.add_done_callback(announce)
    return waiter


async def call_in_thread(function: Callable[[], T]) -> T:
    """For a function that uses the database."""

    def call() -> T:
        try:
            return function()
        finally:
            close_old_connections()

    return await asyncio.wrap_future(_django.executor.submit(call))


def _hand_over() -> None:
    _is_waking.release()
    while not _ended.empty():
        future, waiter = _ended.get()
        if waiter.cancelled():
            continue
        if error := future.exception():
            waiter.set_exception(error)
        else:
            waiter.set_result(future.result())


def _respond(environ: Any, start_response: Any) -> Iterator[bytes]:
    departure = environ["asgi.scope"].get("departure")
    with closing(application(environ, start_response)) as response:
        for chunk in response:
            if departure and departure.done():
                return
            yield chunk


_django = WSGIMiddleware(_respond, workers=WEB_THREADS, send_queue_size=2)
