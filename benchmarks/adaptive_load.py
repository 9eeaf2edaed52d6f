"""Whether the real server chooses adaptive queries fast enough for 200 simulated annotators on 1,000 items."""

from collections import Counter
from typing import Any

import numpy as np
from django.db import connection

from benchmarks.large_studies import launch_study
from benchmarks.load_generator import generate_load
from benchmarks.markdown import print_header, print_row
from benchmarks.server import serve
from crowd.models import Study
from crowd.models.packing import unpack_integers

N_ITEMS = 1_000
N_PEOPLE = 200
THINK_SECONDS = 3
SECONDS = {"balanced": 120, "adaptive": 600}
ANSWERS_PER_ROW = 5_000


def measure(port: int, design: str) -> Study:
    study = launch_study(N_ITEMS, design=design, n_queries=50_000, answers_per_query=1, trials_per_annotator=1_000)
    rng = np.random.default_rng(0)
    places = {item_id: rng.normal(size=2) for item_id in study.items.values_list("id", flat=True)}

    def judge(trial: Any) -> int:
        target = places[trial["target"]["id"]]
        left, right = (1 + ((target - places[trial[side]["id"]]) ** 2).sum() for side in ("left", "right"))
        return int(np.clip(round(rng.normal(10 * left / (left + right) - 5, 1.5)), -5, 5))

    load = generate_load(port, study.slug, "answers/", N_PEOPLE, SECONDS[design], THINK_SECONDS, judge)
    assert study.answers.count() == load.n_acknowledged, "the stored answers are not those acknowledged"
    print_row(design, round(load.rate), load.describe_latency(50), load.describe_latency(99), load.n_errors)
    return study


def main() -> None:
    print_header(f"On {connection.display_name}", "Design", "Answers per second", "Median", "p99", "Errors")
    with serve() as (port, _):
        measure(port, "balanced")
        study = measure(port, "adaptive")
    stored = study.answers.order_by("trial").values_list("query__sampler", "items")
    answers = [(sampler, *unpack_integers(items)) for sampler, items in stored]
    print_header("How the queries were chosen", "Answers", "Adaptive", "Random", "Fallback", "Items asked about")
    for start in range(0, len(answers), ANSWERS_PER_ROW):
        part = answers[start : start + ANSWERS_PER_ROW]
        counts, items = Counter(row[0] for row in part), {item for row in part for item in row[1:]}
        print_row(f"{start + len(part):,}", counts["adaptive"], counts["random"], counts["fallback"], len(items))


if __name__ == "__main__":
    main()
