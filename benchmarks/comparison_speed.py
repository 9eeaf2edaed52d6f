"""How the time of comparisons grows, by each way to them, and how true their progress is. The answers are simulated."""

import argparse
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.markdown import print_header, print_row
from benchmarks.sites import Site, install
from benchmarks.waiting import Stopwatch, compile_code, run_command, wait_for_run, write_answers

N_ITEMS, ANSWERS_PER_PERSON = 200, 100
# The numbers of groups and of answers.
CASES = [(2, 50_000), (2, 500_000), (20, 500_000)]
# Prints the largest gap between the reported share and the share of the processor time, from after the reading.
FOLLOW_PROGRESS = """
import sys, time, numpy as np, pandas as pd, tercet
answers, rng = tercet.read(sys.argv[1]), np.random.default_rng(0)
features = lambda: pd.DataFrame(rng.normal(size=(len(answers.items), 768)), answers.items)
request = {
    "groups": {"by": "group"},
    "models": {"models": {name: features() for name in "abc"}},
    "labels": {"labels": features().iloc[:, :3].add_prefix("label")},
}[sys.argv[2]]
# The first comparison also loads libraries and compiled code.
tercet.compare(answers.select(np.arange(len(answers)) < 5_000), labels=features().iloc[:, :1].add_prefix("label"))
log = [(time.process_time(), 0)]
tercet.compare(answers, callback=lambda share: log.append((time.process_time(), share)), **request)
times, shares = np.transpose([*log, (time.process_time(), 1)])
elapsed = (times - times[0]) / (times[-1] - times[0])
print(times[-1] - times[0], max(abs(elapsed - shares).max(), abs(elapsed[1:] - shares[:-1]).max()))
"""


def write_groups(path: Path, n_groups: int, n_answers: int) -> None:
    write_answers(path, N_ITEMS, n_answers, n_answers // ANSWERS_PER_PERSON)
    frame = pd.read_csv(path)
    numbers = frame["annotator"].str.removeprefix("person").astype(int) % n_groups
    frame.assign(group=np.char.add("group", numbers.to_numpy().astype(str))).to_csv(path, index=False)


def use_command(site: Site, path: Path, stopwatch: Stopwatch) -> None:
    with stopwatch.measure():
        run_command(site, "compare", path, "--by", "group", "--out", path.with_name("out"))


def use_python(site: Site, path: Path, stopwatch: Stopwatch) -> None:
    with stopwatch.measure():
        site.run("-c", "import sys, tercet; tercet.compare(sys.argv[1], by='group')", str(path))


def use_site(site: Site, path: Path, stopwatch: Stopwatch) -> None:
    with site.serve():
        slug = site.draft(0)
        site.post(f"studies/{slug}/import/", files={"file": (path.name, path.read_bytes())})
        with stopwatch.measure():
            wait_for_run(site, site.post(f"studies/{slug}/runs/", json={"method": "groups", "by": "group"})["id"])


WAYS: dict[str, Callable[[Site, Path, Stopwatch], None]] = {
    "command": use_command,
    "python": use_python,
    "site": use_site,
}


def print_times(title: str, site: Site, paths: list[Path], ways: list[str]) -> None:
    cases = [f"{n_groups} groups, {n_answers:,} answers" for n_groups, n_answers in CASES]
    print_header(f"{title}: seconds (and of processor time)", "Way", *cases, "Ten times the answers take")
    for way in ways:
        stopwatch = Stopwatch()
        for path in paths:
            WAYS[way](site, path, stopwatch)
        seconds, work = stopwatch.seconds, stopwatch.processor_seconds
        cells = [f"{waited:.1f} ({worked:.1f})" for waited, worked in zip(seconds, work, strict=True)]
        print_row(way, *cells, f"{seconds[1] / seconds[0]:.1f} ({work[1] / work[0]:.1f}) times as long")


def print_progress(title: str, site: Site, paths: list[Path]) -> None:
    print_header(f"{title}: progress on {CASES[1][1]:,} answers", "Comparison", "Processor seconds", "Largest error")
    for name, path, request in [
        ("Two groups", paths[1], "groups"),
        ("Twenty groups", paths[2], "groups"),
        ("Three models of 768 features", paths[1], "models"),
        ("Three labels", paths[1], "labels"),
    ]:
        seconds, gap = map(float, site.run("-c", FOLLOW_PROGRESS, str(path), request).split())
        print_row(name, f"{seconds:.1f}", f"{gap:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", help="a commit, or the folder of another checkout, to measure as well")
    parser.add_argument("--only", nargs="*", choices=WAYS, default=list(WAYS), help="by default, all ways")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        paths = [folder / f"{n_groups}-{n_answers}.csv" for n_groups, n_answers in CASES]
        for path, case in zip(paths, CASES, strict=True):
            write_groups(path, *case)
        sites = {"This checkout": stack.enter_context(install())}
        if options.against:
            sites[options.against] = stack.enter_context(install(options.against))
        for title, site in sites.items():
            compile_code(site)
            print_times(title, site, paths, options.only)
            print_progress(title, site, paths)


if __name__ == "__main__":
    main()
