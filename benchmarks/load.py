"""Storing answers during a fit, beside a trivial DRF view on the same server. Add `growth` for large studies.

The simulated annotators only send answers: they load no pages or images, and get no calibration trials.
"""

import statistics
import sys
import time
from itertools import chain

from django.db import connection

from benchmarks.large_studies import answer_every_query, launch_study
from benchmarks.load_generator import Measure, generate_load
from benchmarks.markdown import print_header, print_row
from benchmarks.server import serve
from crowd.analysis.runs import create_run
from crowd.models import Run, Study

N_ROUNDS = 3


def launch_open_study() -> Study:
    return launch_study(60, n_queries=20_000, trials_per_annotator=1_000)


def measure_both(port: int, n_clients: int, seconds: float, think: float = 0) -> tuple[Measure, Measure]:
    trivial = generate_load(port, launch_open_study().slug, "trivial/", n_clients, seconds, think)
    answers = generate_load(port, (study := launch_open_study()).slug, "answers/", n_clients, seconds, think)
    assert study.answers.count() == answers.n_acknowledged, "the stored answers are not those acknowledged"
    return trivial, answers


def measure_latency(port: int) -> None:
    answer_every_query(busy := launch_study(200, n_queries=40_000), 5)
    runs = [create_run(study=busy, method="mixture", dimensions=10) for _ in range(18)]
    while not busy.runs.filter(pk=runs[0].pk).exclude(status=Run.Status.QUEUED).exists():
        time.sleep(0.2)
    measures = [one for _ in range(N_ROUNDS) for one in measure_both(port, 1_000, 20, think=3)]
    assert busy.runs.filter(is_automatic=False, status=Run.Status.RUNNING).exists(), "the fits ended too early"
    print_header("1,000 annotators, answers only, during a fit", "Route", "Per second", "Median", "p99", "Errors")
    for name, one in zip(("trivial", "answers") * N_ROUNDS, measures, strict=True):
        print_row(name, round(one.rate), one.describe_latency(50), one.describe_latency(99), one.n_errors)
    print(f"\nJoining all at once took them {statistics.median(one.seconds_to_join for one in measures):.0f} s.")


def measure_growth(port: int) -> None:
    """The small study comes first, while the tables are small. The trivial view takes out the machine's drift."""
    print_header("One client, no pause", "Queries and answers", "Trivial, ms", "An answer, ms", "Against the first")
    ratios = []
    for n_queries in (10_000, 1_000_000):
        answer_every_query(study := launch_study(200, n_queries=n_queries, trials_per_annotator=100_000), 1)
        rounds = [
            [generate_load(port, study.slug, route, 1, 2).latencies for route in ("trivial/", "answers/")]
            for _ in range(N_ROUNDS)
        ]
        trivial, answer = (1_000 * statistics.fmean(chain(*parts)) for parts in zip(*rounds, strict=True))
        ratios.append(answer / trivial)
        print_row(f"{n_queries:,}", trivial, answer, ratios[-1] / ratios[0])


def main() -> None:
    print(f"On {connection.display_name}")
    if sys.argv[1:] == ["growth"]:
        with serve("--no-workers") as (port, _):
            measure_growth(port)
    else:
        with serve() as (port, _):
            measure_latency(port)


if __name__ == "__main__":
    main()
