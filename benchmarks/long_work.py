"""How long people wait for their answers to be stored while a researcher does something large in another study."""

import argparse
import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import httpx
import numpy as np

from benchmarks.load_generator import Browser
from benchmarks.markdown import print_header, print_row
from benchmarks.sites import DATABASE_NAME, Site, install
from embedding import designs

N_PEOPLE = 10
PAUSE_SECONDS = 0.05
N_ROWS = 500_000


def write_tables() -> tuple[bytes, bytes]:
    """Answers by 5,000 people, and the same rows as a list of queries."""
    rows = [",".join(f"{item}.jpg" for item in row) for row in designs.balanced_random(200, N_ROWS, 0).tolist()]
    answers = ["target,closer,farther,annotator", *(f"{row},p{number // 100}" for number, row in enumerate(rows))]
    return "\n".join(answers).encode(), "\n".join(rows).encode()


async def answer_during(site: Site, slug: str, job: Callable[[], Any]) -> tuple[float, list[float], int]:
    """Return the job's seconds, each answer's, and the number that were not stored."""
    browsers, waits, n_errors = [Browser(site.port) for _ in range(N_PEOPLE)], list[float](), 0
    await asyncio.gather(*(browser.join(slug) for browser in browsers))
    started, working = time.perf_counter(), asyncio.ensure_future(asyncio.to_thread(job))

    async def answer(browser: Browser) -> None:
        nonlocal n_errors
        while not working.done():
            sent, answers = time.perf_counter(), [{"trial": browser.trials[0]["id"], "slider": 3}]
            is_stored = await browser.post("answers/", {"answers": answers})
            n_errors += not is_stored
            waits.append(time.perf_counter() - sent)
            await asyncio.sleep(PAUSE_SECONDS)
        browser.close()

    answering = asyncio.gather(*map(answer, browsers))
    await working
    seconds = time.perf_counter() - started
    await answering
    return seconds, waits, n_errors


def launch_other_study(site: Site) -> str:
    return site.launch(site.draft(60, n_queries=20_000, trials_per_annotator=20_000), calibrates=False)


def print_waits(site: Site, jobs: Mapping[str, Callable[[], Any]]) -> None:
    print_header(f"On {DATABASE_NAME}", "Job", "Takes", "Median wait", "Longest wait", "Answers not stored")
    for name, job in jobs.items():
        slug = launch_other_study(site)
        # An earlier commit may fail at a job, which then has no row.
        with suppress(httpx.HTTPStatusError):
            seconds, waits, n_errors = asyncio.run(answer_during(site, slug, job))
            cells = (f"{1_000 * wait:,.0f} ms" for wait in np.percentile(waits, [50, 100]))
            print_row(name, f"{seconds:.1f} s", *cells, n_errors)


def measure(site: Site) -> None:
    large, (answers, queries) = site.fill(200_000, 5), write_tables()
    with site.serve("--no-workers"):
        imported, listed = site.draft(0), site.draft(200)

        def request(method: str, route: str, table: bytes = b"") -> Callable[[], httpx.Response]:
            files = {"file": ("table.csv", table)} if table else None
            return lambda: site.api.request(method, f"studies/{route}", files=files).raise_for_status()

        jobs = {
            "Import 500,000 answers": request("POST", f"{imported}/import/", answers),
            "Delete that study": request("DELETE", f"{imported}/?confirm={imported}"),
            "Upload a list of 500,000 queries": request("POST", f"{listed}/queries/", queries),
            "Launch it": request("POST", f"{listed}/launch/"),
            "Archive of 1,000,000 answers": request("GET", f"{large}/archive.zip"),
            "Delete those 1,000,000": request("DELETE", f"{large}/?confirm={large}"),
        }
        print_waits(site, jobs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default="", help="by default, this checkout")
    with install(parser.parse_args().commit) as site:
        measure(site)


if __name__ == "__main__":
    main()
