"""Simulated annotators who use the API as the task page does: one open connection, one answer per request.

It speaks HTTP over bare sockets, since a full client would take more of the machine than the server does.
"""

import asyncio
import json
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

WARM_UP_SECONDS = 3
# From a trial to the slider's position.
Judge = Callable[[Any], int]


@dataclass
class Measure:
    seconds: float
    latencies: list[float] = field(default_factory=list)
    seconds_to_join: float = 0
    # These two include the warm-up.
    n_acknowledged: int = 0
    n_errors: int = 0

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def describe_latency(self, percentile: int) -> str:
        return f"{1_000 * np.percentile(self.latencies, percentile):.0f} ms"


class Connection:
    """One of a browser's."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def open(self) -> None:
        self._streams = await asyncio.open_connection("127.0.0.1", self._port, limit=2**20)

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
            self._streams = None

    async def request(self, path: str, payload: Any = None, token: str = "") -> tuple[bool, bytes]:
        """POST if there is a payload, or else GET. Return whether it succeeded, and the reply's body."""
        head, body = f"{'GET' if payload is None else 'POST'} {path} HTTP/1.1\r\nHost: localhost\r\n", ""
        if payload is not None:
            body = json.dumps(payload)
            head += (
                f"Authorization: Bearer {token}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n"
            )
        # The server closes a connection that has been idle.
        if not self._streams or self._streams[0].at_eof():
            self.close()
            await self.open()
        assert self._streams
        reader, writer = self._streams
        writer.write(f"{head}\r\n{body}".encode())
        reply = (await reader.readuntil(b"\r\n\r\n")).lower()
        length = int(reply.partition(b"content-length:")[2].partition(b"\r")[0] or 0)
        return reply.startswith(b"http/1.1 20"), await reader.readexactly(length)


class Browser(Connection):
    def __init__(self, port: int) -> None:
        super().__init__(port)
        self.token, self.trials = "", list[Any]()

    async def join(self, slug: str) -> None:
        assert await self.post(f"studies/{slug}/annotators/", {"consent": True}), "someone could not join"
        # The server might close it, idle, before all the others have joined.
        self.close()

    async def post(self, route: str, payload: dict[str, Any]) -> bool:
        is_accepted, content = await self.request(f"/api/v1/{route}", payload, self.token)
        if not is_accepted:
            return False
        reply = json.loads(content)
        self.token, self.trials = reply.get("token", self.token), reply.get("trials", self.trials)
        return not reply.get("rejected")


def guess(_: Any) -> int:
    return random.randint(-5, 5)


def generate_load(
    port: int, slug: str, route: str, n_clients: int, seconds: float, think: float = 0, judge: Judge = guess
) -> Measure:
    """`route` is answers/ or trivial/, which get the same requests. `think` is the mean pause before each."""
    return asyncio.run(_generate(port, slug, route, n_clients, Measure(seconds), think, judge))


async def _generate(
    port: int, slug: str, route: str, n_clients: int, measure: Measure, think: float, judge: Judge
) -> Measure:
    browsers, opened = [Browser(port) for _ in range(n_clients)], time.perf_counter()
    await asyncio.gather(*(browser.join(slug) for browser in browsers))
    measure.seconds_to_join = time.perf_counter() - opened
    await asyncio.gather(*(browser.open() for browser in browsers))
    # First and second requests overlap at the start, at up to one and a half times the steady rate.
    start = time.perf_counter() + WARM_UP_SECONDS + 2 * think

    async def take_part(browser: Browser) -> None:
        await asyncio.sleep(think * random.random())
        while (sent := time.perf_counter()) < start + measure.seconds:
            answer = {"trial": browser.trials[0]["id"], "slider": judge(browser.trials[0]), "response_ms": 3_000}
            is_stored = await browser.post(route, {"answers": [answer | {"touched": True}]})
            measure.n_acknowledged += is_stored
            measure.n_errors += not is_stored
            if start <= (now := time.perf_counter()) < start + measure.seconds:
                measure.latencies.append(now - sent)
            await asyncio.sleep(think * random.uniform(0.5, 1.5))
        browser.close()

    await asyncio.gather(*map(take_part, browsers))
    return measure
