import json
import math
import sys
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from tqdm import tqdm

import tercet
from crowd.analysis.methods import AUTO, MAX_DIMENSIONS, MAX_SEED, METHODS, Report
from crowd.analysis.table_fits import MAX_MAPS, OWN_FLAGS, fit_table
from crowd.errors import Refusal
from crowd.exchange.fit_files import list_fit_files

LINES_SHOWN = 10
VERDICTS = {
    "above_chance": "Chance is 50%.",
    "chance": "That is no better than chance, 50%, although there are enough queries to do better.",
    "too_early": "It is too early to tell whether that beats chance, 50%: more queries are needed.",
}


class Command(BaseCommand):
    help = "Fit a table of triplets, and write the result, a picture and a report. It needs no server or database."
    requires_system_checks = []
    suppressed_base_arguments = {
        *["--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"]
    }

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="CSV, TSV, xlsx, or a Salmon or NEXT download; zipped or not")
        parser.add_argument("--method", required=True, choices=METHODS)
        parser.add_argument("--out", required=True, type=Path, metavar="DIR")
        parser.add_argument("--dimensions", type=_read_size(MAX_DIMENSIONS), metavar="D", help="default 2, or auto")
        parser.add_argument("--maps", type=_read_size(MAX_MAPS), metavar="K", help="default 2, or auto")
        parser.add_argument("--seed", type=int, default=0, metavar="S", help="default 0")
        parser.add_argument(
            "--param", type=_read_parameter, action="append", metavar="NAME=VALUE", help="such as method=tree"
        )

    def handle(self, *args: Any, file: Path, method: str, out: Path, seed: int, **flags: Any) -> None:
        if not 0 <= seed <= MAX_SEED:
            raise Refusal(f"--seed must be from 0 to {MAX_SEED}.")
        sizes = {"n_components": flags["dimensions"], "n_maps": flags["maps"]}
        options = {name: size for name, size in sizes.items() if size} | dict(flags["param"] or [])
        # One map is all that these methods ever give, so saying so is no mistake.
        if method in ("tspte", "tste", "reliability") and options.get("n_maps") == 1:
            del options["n_maps"]
        with _explain_os_error(f"Cannot read {file}"):
            table = tercet.read(file)
        with _explain_os_error(f"Cannot write to {out}"):
            out.mkdir(parents=True, exist_ok=True)
        with _show_progress(METHODS[method].title) as progress:
            fit = fit_table(table, method, options, seed, progress)
        files, report = list_fit_files(fit, table.annotator_names)
        with _explain_os_error(f"Cannot write to {out}"):
            if any((out / name).exists() and (out / name).samefile(file) for name in files):
                raise Refusal(f"Writing to {out} would overwrite {file}. Choose another --out.")
            for name, chunks in files.items():
                with (out / name).open("wb") as target:
                    target.writelines(chunks)
        self.stdout.write("\n".join(_summarise(report, out)))


def _read_size(most: int) -> Callable[[str], int | str]:
    def read(text: str) -> int | str:
        if text != AUTO and not (text.isdecimal() and 1 <= int(text) <= most):
            raise ArgumentTypeError(f"must be from 1 to {most}, or {AUTO}")
        return text if text == AUTO else int(text)

    return read


def _read_parameter(text: str) -> tuple[str, Any]:
    name, has_value, value = (part.strip() for part in text.partition("="))
    if not has_value:
        raise ArgumentTypeError(f"write it as NAME=VALUE, not {text}")
    if name in OWN_FLAGS:
        raise ArgumentTypeError(f"set {name} with {OWN_FLAGS[name]}")
    try:
        return name, json.loads(value.lower().replace("none", "null"))
    except ValueError:
        return name, float(value) if value.replace(".", "", 1).isdecimal() else value


@contextmanager
def _explain_os_error(attempt: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(f"{attempt}: {error.strerror}.") from error


@contextmanager
def _show_progress(title: str) -> Iterator[Report]:
    # The delay keeps the bar away from a refusal that comes at once.
    with tqdm(desc=title, total=100, bar_format="{l_bar}{bar}| {elapsed}", file=sys.stderr, delay=0.01) as bar:

        def advance(share: float) -> None:
            bar.update(math.floor(100 * share) - bar.n)

        yield advance
        advance(1)


def _summarise(report: dict[str, Any], out: Path) -> Iterator[str]:
    columns = ", ".join(role if role == title else f"{role} = {title}" for role, title in report["columns"].items())
    yield f"Read {report['n_triplets']:,} triplets on {report['n_items']:,} items from {report['source']} ({columns})."
    if report["n_judgements"] != report["n_triplets"]:
        yield f"By their weights, they stand for {report['n_judgements']:,} judgements."
    for reason, lines in (report["left_out"] | report["not_fitted"]).items():
        shown = ", ".join(map(str, lines[:LINES_SHOWN])) + (", ..." if len(lines) > LINES_SHOWN else "")
        rows = "1 row, which" if len(lines) == 1 else f"{len(lines):,} rows, each of which"
        yield f"Left out {rows} {reason}: line{'s' * (len(lines) > 1)} {shown}"
    if unseen := report["unseen_items"]:
        yield f"Only in rows left out, so without a position: {', '.join(unseen[:LINES_SHOWN])}"
    yield from (f"Warning: {warning}" for warning in report["warnings"])
    for name, evidence in report["choices"].items():
        yield _explain_choice(f"{OWN_FLAGS[name]} {report['parameters'][name]}", evidence)
    if score := report["held_out"]:
        low, high = score["interval"]
        people = "" if score["samples_annotators"] else ", for these annotators only"
        yield (
            f"Held-out accuracy: {score['accuracy']:.1%} of the answers to {score['n_queries']:,} queries "
            f"(95% interval{people}: {low:.1%} to {high:.1%}). {VERDICTS[score['verdict']]}"
        )
    else:
        kind = "random " if "sampler" in report["columns"] else ""
        yield f"There are too few {kind}queries to hold some out and test the result."
    yield f"Wrote {', '.join(report['files'])} to {out}"


def _explain_choice(chosen: str, evidence: dict[str, Any]) -> str:
    sample = f", on a random sample of {evidence['n_sampled']:,} rows" if evidence["n_sampled"] else ""
    tried = f"1 to {evidence['candidates'][-1]}{sample}"
    if not evidence["is_conclusive"]:
        return f"The answers are too few or too noisy to choose among {tried}. Using {chosen}."
    at_limit = " More may fit better still." if evidence["best"] == evidence["candidates"][-1] else ""
    return f"Held-out likelihood chose {chosen}, among {tried}.{at_limit}"
