"""Pages and downloads of a study with 1,000,000 simulated answers, beside one with 10,000. Both have 200 items."""

import statistics
import time
import tracemalloc

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks.large_studies import answer_every_query, launch_study
from benchmarks.markdown import print_header, print_row
from crowd.analysis.execution import execute_run
from crowd.analysis.recovery import refresh_all_maps
from crowd.analysis.runs import create_runs
from crowd.analysis.tallies import update_tallies
from crowd.models import Run, Study, User

SIZES = (10_000, 1_000_000)
RESULTS = ["", "distances/", "dimensions/", "trust/", "confidence/", "ways/", "ways/mvte/", "advanced/history/"]
PAGES = ["images/", "", *(f"results/{page}" for page in RESULTS), "people/", "export/"]
FILES = ["triplets.csv", "single_answers.csv", "answers.csv", "annotators.csv", "triplets.npy", "archive.zip"]
N_LOADS = 15


def prepare(n_answers: int) -> Study:
    study = launch_study(200, n_queries=n_answers // 5)
    answer_every_query(study, 5)
    create_runs(study=study)
    refresh_all_maps()
    for run in study.runs.order_by("id"):
        started = time.perf_counter()
        execute_run(run.pk, "benchmark")
        run.refresh_from_db()
        assert run.status == Run.Status.DONE, run.error
        print_row(f"{n_answers:,}", run.title, f"{time.perf_counter() - started:.1f} s")
    update_tallies()
    return study


def time_page(client: Client, url: str) -> tuple[float, int]:
    seconds = []
    for _ in range(N_LOADS):
        started = time.perf_counter()
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), len(queries)


def weigh_download(client: Client, url: str) -> tuple[float, float]:
    """Return the file's size and the peak of Python's and NumPy's memory, in MB."""
    tracemalloc.start()
    size = sum(map(len, client.get(url)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return size / 1e6, peak / 1e6


def main() -> None:
    print_header("Runs", "Answers", "Run", "Time")
    studies = [prepare(size) for size in SIZES]
    (client := Client(SERVER_NAME="localhost")).force_login(User.objects.get())
    print_header("Pages", "Page", "Queries", "At 10,000", "At 1,000,000", "Ratio")
    for page in PAGES:
        (small, few), (large, many) = (time_page(client, f"/studies/{study.slug}/{page}") for study in studies)
        times = [f"{1_000 * seconds:.0f} ms" for seconds in (small, large)]
        print_row(page.strip("/") or "collect", f"{few}, {many}", *times, f"{large / small:.1f}")
    print_header("Downloads", "File", "Size at 1,000,000", "Memory at 10,000", "At 1,000,000")
    for name in FILES:
        (_, small), (size, large) = (
            weigh_download(client, f"/api/v1/studies/{study.slug}/{name}") for study in studies
        )
        print_row(name, *(f"{megabytes:.1f} MB" for megabytes in (size, small, large)))


if __name__ == "__main__":
    main()
