"""Answers per second with blocks and with a whole list, beside a plain study. Then the time that preparing takes."""

import statistics
import time
from collections.abc import Callable
from itertools import combinations
from typing import Any

from benchmarks.load_generator import generate_load
from benchmarks.markdown import print_header, print_row
from benchmarks.sites import DATABASE_NAME, Site, install

N_ROUNDS = 3
N_CLIENTS = 100
SECONDS = 5
PLAIN: dict[str, Any] = {"n_queries": 20_000, "trials_per_annotator": 2_000, "answers_per_query": 20}
TWO_BY_TWO: dict[str, Any] = {
    "conditions": [{"name": "shape"}, {"name": "colour"}],
    "assignment": "within",
    "sessions": [{"name": "before"}, {"name": "after"}],
}


def draft_whole_list(site: Site) -> str:
    slug = site.draft(15, answers_per_query=N_CLIENTS)
    triads = "".join(f"{b}.jpg,{a}.jpg,{c}.jpg\n" for a, b, c in combinations(range(15), 3))
    site.post(f"studies/{slug}/queries/", files={"file": ("triads.csv", triads * 5)})
    return slug


def measure_collecting(site: Site) -> None:
    drafts: dict[str, Callable[[], str]] = {
        "Plain": lambda: site.draft(60, **PLAIN),
        "Blocks and sessions": lambda: site.draft(60, **PLAIN, **TWO_BY_TWO),
        "A whole list, five times": lambda: draft_whole_list(site),
    }
    loads: dict[str, list[Any]] = {name: [] for name in drafts}
    for _ in range(N_ROUNDS):
        for name, draft in drafts.items():
            slug = site.launch(draft(), calibrates=False)
            loads[name].append(load := generate_load(site.port, slug, "answers/", N_CLIENTS, SECONDS))
            assert (site.count_answers(slug), load.n_errors) == (load.n_acknowledged, 0), "answers were lost or refused"
    print_header(f"On {DATABASE_NAME}", "", "Answers per second", "Against plain", f"{N_CLIENTS} joins at once")
    rates = {name: statistics.median(load.rate for load in own) for name, own in loads.items()}
    for name, own in loads.items():
        joining = statistics.median(load.seconds_to_join for load in own)
        print_row(name, round(rates[name]), f"{rates[name] / rates['Plain']:.2f}", f"{joining:.2f} s")


def measure_preparing(site: Site) -> None:
    def take(route: str, **upload: Any) -> tuple[str, bytes]:
        started = time.perf_counter()
        method = "POST" if upload or route.endswith("rehearse/") else "GET"
        content = site.api.request(method, route, **upload).raise_for_status().content
        return f"{time.perf_counter() - started:.2f} s", content

    print_header("Over HTTP", "Images", "Outlook", "Preregistration", "Study file", "Opening it", "Rehearsal")
    for n_items in (20, 500):
        study = f"studies/{site.draft(n_items, side=290, **TWO_BY_TWO)}"
        saving, content = take(f"{study}/study.zip")
        opening, _ = take("studies/from-file/", files={"file": ("study.zip", content)})
        pages = [take(f"{study}/{name}")[0] for name in ("outlook/", "preregistration.txt")]
        print_row(n_items, *pages, saving, opening, take(f"{study}/rehearse/")[0])


def main() -> None:
    with install() as site, site.serve("--no-workers"):
        measure_collecting(site)
        measure_preparing(site)


if __name__ == "__main__":
    main()
