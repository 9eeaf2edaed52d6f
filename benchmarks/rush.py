"""A panel sends everyone at once: 1,000 simulated people arrive within a minute, and then 100 do, for comparison.

Each loads the page and its static files over six connections, joins, loads each image that their trials show once, and
answers every 2 to 3 s, starting with 11 calibration trials. Workers refresh the map meanwhile.
"""

import argparse
import asyncio
import gc
import random
import re
import secrets
import statistics
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin

import numpy as np

from benchmarks.load_generator import Browser, Connection
from benchmarks.markdown import print_header, print_row
from benchmarks.sites import DATABASE_NAME, Site, install

ARRIVAL_SECONDS = 60
# The last to arrive has then finished calibration, and all 1,000 have been answering together for half a minute.
END_SECONDS = 95
N_ITEMS = 100
N_CALIBRATION = 11
PLACES = ("target", "left", "right")


@dataclass
class Rush:
    site: Site
    slug: str
    # Each wave of static files is known only once the one before has loaded.
    waves: list[list[str]]
    pages: list[float] = field(default_factory=list)
    first_trials: list[float] = field(default_factory=list)
    answers: list[float] = field(default_factory=list)
    n_calibrated: int = 0
    n_errors: int = 0


class Person:
    def __init__(self, rush: Rush) -> None:
        self.rush, self.browser, self.loaded = rush, Browser(rush.site.port), set[str]()
        self.connections: list[Connection] = [self.browser, *(Connection(rush.site.port) for _ in range(5))]

    async def take_part(self, delay: float, end: float) -> None:
        rush = self.rush
        await asyncio.sleep(delay)
        started = time.perf_counter()
        for wave in [[f"/s/{rush.slug}/"], *rush.waves]:
            await self._load(wave)
        rush.pages.append(time.perf_counter() - started)
        await self.browser.request(f"/api/v1/arrivals/{rush.slug}/", {})
        started, joining = time.perf_counter(), {"consent": True, "can_wait": True, "join_key": secrets.token_hex(16)}
        if not await self.browser.post(f"studies/{rush.slug}/annotators/", joining):
            rush.n_errors += 1
            return
        await self._load_images(self.browser.trials[:1])
        rush.first_trials.append(time.perf_counter() - started)
        for number in range(1, 1_000):
            await asyncio.gather(self._load_images(self.browser.trials), asyncio.sleep(random.uniform(2, 3)))
            if (started := time.perf_counter()) > end:
                return
            trial = self.browser.trials[0]
            answer = {"trial": trial["id"], "slider": _judge(trial), "touched": True, "response_ms": 2_500}
            if await self.browser.post("answers/", {"answers": [answer]}):
                rush.answers.append(time.perf_counter() - started)
            else:
                rush.n_errors += 1
            rush.n_calibrated += number == N_CALIBRATION

    async def _load_images(self, trials: list[Any]) -> None:
        for trial in trials:
            await self._load(trial[place]["url"] for place in PLACES)

    async def _load(self, urls: Iterable[str]) -> None:
        if not (waiting := list(set(urls) - self.loaded)):
            return
        self.loaded.update(waiting)

        async def work_off(connection: Connection) -> None:
            while waiting:
                is_loaded, _ = await connection.request(waiting.pop())
                self.rush.n_errors += not is_loaded

        await asyncio.gather(*map(work_off, self.connections[: len(waiting)]))


def _judge(trial: Any) -> int:
    """The items lie on a line, in the order of their ids."""
    left, right = (abs(trial[side]["id"] - trial["target"]["id"]) for side in PLACES[1:])
    return 4 if right < left else -4


def _find_static_files(site: Site, slug: str) -> list[list[str]]:
    def read(url: str) -> str:
        return site.api.get(site.api.base_url.join(url)).raise_for_status().text

    waves = [re.findall(r'(?:href|src)="(/static/[^"]+)"', read(f"/s/{slug}/"))]
    while True:
        imports = {urljoin(url, name) for url in waves[-1] for name in re.findall(r'from "(\.[^"]+)"', read(url))}
        if not (new := imports.difference(*waves)):
            return waves
        waves.append(sorted(new))


async def _arrive(rush: Rush, n_people: int) -> None:
    people, end = [Person(rush) for _ in range(n_people)], time.perf_counter() + END_SECONDS
    sessions = [person.take_part(random.uniform(0, ARRIVAL_SECONDS), end) for person in people]
    with suppress(TimeoutError):
        outcomes = await asyncio.wait_for(asyncio.gather(*sessions, return_exceptions=True), END_SECONDS + 10)
        rush.n_errors += sum(map(bool, outcomes))
    for connection in (connection for person in people for connection in person.connections):
        connection.close()


def measure(site: Site, n_people: int) -> Rush:
    with site.serve():
        slug = site.launch(site.draft(N_ITEMS, side=290, n_queries=20_000), calibrates=True)
        rush = Rush(site, slug, _find_static_files(site, slug))
        asyncio.run(_arrive(rush, n_people))
        assert site.count_answers(slug) >= len(rush.answers), "acknowledged answers are missing"
    return rush


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default="", help="by default, this checkout")
    # Its pauses would count as the server's.
    gc.disable()
    with install(parser.parse_args().commit) as site:
        rushes = {n_people: measure(site, n_people) for n_people in (1_000, 100)}
    columns = ("Got in", "Calibrated", "Errors", "Page", "Join to first trial", "Answer")
    print_header(f"On {DATABASE_NAME}: median (99th percentile)", "People", *columns)
    for n_people, rush in rushes.items():
        percentiles = [
            1_000 * np.percentile(times, [50, 99]) for times in (rush.pages, rush.first_trials, rush.answers)
        ]
        cells = [f"{median:.1f} ({slow:.0f}) ms" for median, slow in percentiles]
        print_row(n_people, len(rush.first_trials), rush.n_calibrated, rush.n_errors, *cells)
    many, few = ([statistics.median(times) for times in (r.pages, r.first_trials, r.answers)] for r in rushes.values())
    print_row("Ratio", "", "", "", *(f"{a / b:.1f}" for a, b in zip(many, few, strict=True)))


if __name__ == "__main__":
    main()
