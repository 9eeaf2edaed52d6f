"""Comparisons beside "Run all analyses", as a worker runs them, on 50,000 simulated answers about 200 items."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.large_studies import answer_every_query, launch_study
from benchmarks.markdown import print_header, print_row
from crowd.analysis.execution import execute_run
from crowd.analysis.model_tables import upload_model
from crowd.analysis.runs import create_run, create_runs
from crowd.models import Profile, Run, Study


def time_runs(runs: list[Run]) -> float:
    started = time.perf_counter()
    for run in runs:
        execute_run(run.pk, "benchmark")
        run.refresh_from_db()
        assert run.status == Run.Status.DONE, run.error
    return time.perf_counter() - started


def prepare() -> Study:
    question = {"name": "hand", "text": "Which hand?", "kind": "choice", "options": ["Left", "Right"], "when": "after"}
    study = launch_study(200, n_queries=10_000, questionnaire=[question])
    answer_every_query(study, 5)
    Profile.objects.bulk_create(
        Profile(annotator=annotator, part=Profile.Part.AFTER, values={"hand": ["Left", "Right"][annotator.number % 2]})
        for annotator in study.annotators.all()
    )
    names, rng = pd.Index([item.name for item in study.items.all()], name="name"), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for name in "abc":
            pd.DataFrame(rng.normal(size=(len(names), 768)), names).to_csv(path := Path(folder, f"{name}.csv"))
            upload_model(study=study, path=path, source=path.name, name=name)
    return study


def main() -> None:
    study = prepare()
    # The first fit loads the compiled code.
    time_runs([create_run(study=study, method="tste")])
    everything = time_runs(create_runs(study=study))
    print_header("Time", "Run", "Seconds", "Share of all analyses")
    for title, seconds in [
        ("Run all analyses", everything),
        ("Three models of 768 features", time_runs([create_run(study=study, method=Run.MODELS)])),
        ("Two groups", time_runs([create_run(study=study, method=Run.GROUPS, by="hand")])),
    ]:
        print_row(title, f"{seconds:.1f}", f"{seconds / everything:.2f}")


if __name__ == "__main__":
    main()
