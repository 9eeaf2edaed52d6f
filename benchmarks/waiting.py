"""What users wait for, as a ratio to another commit or checkout. The two take turns in one run.

A job is a function that prepares a site, and puts what the user waits for under `with stopwatch.measure()`.
It uses only the command and the API, so that it works on both sides.
"""

import argparse
import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from benchmarks.inputs import draw_queries
from benchmarks.long_work import answer_during, launch_other_study, write_tables
from benchmarks.markdown import print_header, print_row
from benchmarks.sites import Site, install
from embedding import simulation

POLL_SECONDS = 0.2


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: list[float] = []
        self.processor_seconds: list[float] = []

    @contextmanager
    def measure(self) -> Iterator[None]:
        used, started = _count_processor_seconds(), time.perf_counter()
        yield
        self.seconds.append(time.perf_counter() - started)
        self.processor_seconds.append(_count_processor_seconds() - used)


def _count_processor_seconds() -> float:
    """Of all the processes that this one has started, whether or not they have ended."""
    own = psutil.Process()
    total = own.cpu_times().children_user + own.cpu_times().children_system
    for child in own.children(recursive=True):
        times = child.cpu_times()
        total += times.user + times.system + times.children_user + times.children_system
    return total


def run_command(site: Site, *arguments: str | Path) -> None:
    command = [sys.executable, site.code / "manage.py", *arguments]
    subprocess.run(command, env=site.environment, check=True, capture_output=True)


def write_answers(path: Path, n_items: int, n_answers: int, n_people: int) -> None:
    """Simulated plain choices about a map in two dimensions."""
    rng = np.random.default_rng(0)
    truth, queries = rng.normal(size=(n_items, 2)), draw_queries(n_items, n_answers, rng)
    triplets, _ = simulation.answer_queries(truth, queries, noise=0.15, random_state=rng)
    with path.open("w") as file:
        print("annotator,target,closer,farther", file=file)
        for number, (target, closer, farther) in enumerate(triplets):
            print(f"person{number % n_people},item{target},item{closer},item{farther}", file=file)


def wait_for_run(site: Site, run_id: int) -> None:
    while True:
        run = site.api.get(f"runs/{run_id}/").raise_for_status().json()
        if run["status"] not in ("queued", "running"):
            break
        time.sleep(POLL_SECONDS)
    assert run["status"] == "done", run["error"]


def show_help(site: Site, stopwatch: Stopwatch) -> None:
    with stopwatch.measure():
        run_command(site, "fit", "--help")


def fit(site: Site, stopwatch: Stopwatch, *, n_items: int, n_answers: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "answers.csv")
        write_answers(path, n_items, n_answers, n_people=20)
        with stopwatch.measure():
            run_command(site, "fit", path, "--out", Path(folder, "out"))


def run_all_analyses(site: Site, stopwatch: Stopwatch) -> None:
    slug = site.fill(10_000, 5)
    with site.serve():
        # The workers have loaded the compiled code by the end of a first run. Later runs keep its seed.
        first = site.post(f"studies/{slug}/runs/", json={"method": "tspte", "seed": 0})
        wait_for_run(site, first["id"])
        with stopwatch.measure():
            for run in site.post(f"studies/{slug}/runs/standard/"):
                wait_for_run(site, run["id"])


def launch_own_list(site: Site, stopwatch: Stopwatch) -> None:
    """From the upload to the launch, while ten simulated people answer another study."""
    _, queries = write_tables()
    with site.serve("--no-workers"):
        slug, other = site.draft(200), launch_other_study(site)

        def upload_and_launch() -> None:
            site.post(f"studies/{slug}/queries/", files={"file": ("list.csv", queries)})
            site.launch(slug, calibrates=True)

        with stopwatch.measure():
            _, _, n_errors = asyncio.run(answer_during(site, other, upload_and_launch))
        assert not n_errors, "the other study's answers were not all stored"


Job = Callable[[Site, Stopwatch], None]
# By the name that picks it on the command line.
JOBS: dict[str, tuple[str, Job]] = {
    "help": ("`tercet fit --help`", show_help),
    "fit": ("`tercet fit` on 1,000 rows", partial(fit, n_items=30, n_answers=1_000)),
    "all-analyses": ("Run all analyses, on 50,000 answers", run_all_analyses),
    "list": ("Uploading and launching a list of 500,000 queries", launch_own_list),
}


def compile_code(site: Site) -> None:
    """Only the first fit after an installation waits for Python and numba to compile."""
    fit(site, Stopwatch(), n_items=10, n_answers=200)
    estimators = "TSPTE, AnnotatorReliability, AnnotatorMixture, MVTE"
    site.run("-c", f"from embedding import *\nfor one in {estimators}: one().fit([[0, 1, 2], [1, 0, 2]], [0.9, 0.8])")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", required=True, help="a commit, or the folder of another checkout")
    parser.add_argument("--rounds", type=int, default=3, help="the figures are medians; default 3")
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS), help="by default, all jobs")
    options = parser.parse_args()
    with install(options.against) as other, install() as own:
        compile_code(other)
        compile_code(own)
        print_header(f"Beside {options.against}", "Job", "There", "Here", "Ratio", "Ratio of processor time")
        for name in options.only:
            title, job = JOBS[name]
            there, here = Stopwatch(), Stopwatch()
            for _ in range(options.rounds):
                job(other, there)
                job(own, here)
            before, now = statistics.median(there.seconds), statistics.median(here.seconds)
            work = statistics.median(here.processor_seconds) / statistics.median(there.processor_seconds)
            print_row(title, f"{before:.2f} s", f"{now:.2f} s", f"{now / before:.2f}", f"{work:.2f}")


if __name__ == "__main__":
    main()
