"""Answers, images and joins per second, beside another commit. The two take turns, each alone on the machine."""

import argparse
import asyncio
import itertools
import secrets
import statistics
import time
from collections.abc import Awaitable, Callable

from benchmarks.load_generator import Browser, generate_load
from benchmarks.markdown import print_header, print_row
from benchmarks.sites import DATABASE_NAME, Site, install

N_ROUNDS = 3
N_CLIENTS = 100
SECONDS = 6
# One address may make 1,000 in a study.
N_JOINS = 900


def measure_answers(site: Site) -> float:
    slug = site.launch(site.draft(60, n_queries=20_000, trials_per_annotator=1_000), calibrates=False)
    load = generate_load(site.port, slug, "answers/", N_CLIENTS, SECONDS)
    assert (site.count_answers(slug), load.n_errors) == (load.n_acknowledged, 0), "answers were lost or refused"
    return load.rate


def measure_images(site: Site) -> float:
    slug = site.launch(site.draft(40, side=290), calibrates=False)
    urls = itertools.cycle(item["url"] for item in site.api.get(f"studies/{slug}/items/").json()["items"])

    async def fetch(browser: Browser) -> bool:
        return (await browser.request(next(urls)))[0]

    return asyncio.run(_repeat(site, fetch, 4_000))


def measure_joins(site: Site) -> float:
    slug = site.launch(site.draft(60), calibrates=True)

    async def join(browser: Browser) -> bool:
        # As the task page sends it.
        ids = {"external_id": secrets.token_hex(12), "join_key": secrets.token_hex(16)}
        return await browser.post(f"studies/{slug}/annotators/", {"consent": True, "can_wait": True, **ids})

    return asyncio.run(_repeat(site, join, N_JOINS))


async def _repeat(site: Site, send: Callable[[Browser], Awaitable[bool]], n_requests: int) -> float:
    """Return the requests per second."""
    turns, started = iter(range(n_requests)), time.perf_counter()

    async def take_turns() -> None:
        browser = Browser(site.port)
        for _ in turns:
            assert await send(browser), "a request failed"
        browser.close()

    await asyncio.gather(*(take_turns() for _ in range(N_CLIENTS)))
    return n_requests / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", required=True, help="a commit, or the folder of another checkout")
    other = parser.parse_args().against
    measures = {"Answers": measure_answers, "Images": measure_images, "Joins": measure_joins}
    rates: dict[str, list[float]] = {name: [] for name in measures}
    with install(other) as old, install() as new:
        for site in (old, new) * N_ROUNDS:
            with site.serve("--no-workers"):
                for name, measure in measures.items():
                    rates[name].append(measure(site))
    print_header(f"Per second, on {DATABASE_NAME}", "", other, "Here", "Ratio in each round", "Median ratio")
    for name, both in rates.items():
        ratios = [now / then for then, now in zip(both[::2], both[1::2], strict=True)]
        medians = (round(statistics.median(both[start::2])) for start in (0, 1))
        print_row(name, *medians, ", ".join(f"{ratio:.1f}" for ratio in ratios), f"{statistics.median(ratios):.1f}")


if __name__ == "__main__":
    main()
