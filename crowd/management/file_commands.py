"""What the commands share that work on files, without a server or a database."""

import math
import re
import sys
from argparse import RawDescriptionHelpFormatter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser, DjangoHelpFormatter
from tqdm import tqdm

from tercet import Answers, Comparison, Refusal, Result
from tercet.figures.formats import WIDTHS
from tercet.progress import Report
from tercet.reading import ROLES, Options, read_files
from tercet.saving import open_marks
from tercet.tasks import TASKS


class FileCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        *["--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"]
    }


class Formatter(DjangoHelpFormatter, RawDescriptionHelpFormatter):
    """Keeps the lines of the lists below the options."""


class AnswersCommand(FileCommand):
    """Reads files of answers, and writes a folder of results."""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.formatter_class, parser.epilog = Formatter, list_entries("roles", ROLES)
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a table, JSON, npy or mat, or a ZIP")
        parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder to write to")
        self.add_own_arguments(parser)
        parser.add_argument("--seed", type=int, default=0, metavar="S", help="default 0")
        reading = parser.add_argument_group("reading the files")
        reading.add_argument("--task", metavar="T", help=f"what the rows answer: {', '.join(TASKS)}")
        repeatable: dict[str, Any] = {"action": "append", "default": []}
        reading.add_argument("--column", **repeatable, metavar="ROLE=NAME", help="a heading, or a position from 1")
        reading.add_argument("--where", **repeatable, metavar="COLUMN=VALUE", help="keep only these rows")
        reading.add_argument("--scale", metavar="LEFT:RIGHT", help="the two end responses, or all the steps")
        reading.add_argument("--pool", action="store_true", help="analyse several conditions together")
        figures = parser.add_argument_group("figures")
        figures.add_argument("--images", type=Path, metavar="PATH", help="a folder or ZIP, to show the items' images")
        figures.add_argument("--width", choices=WIDTHS, default="double", help="in journal columns; default double")
        figures.add_argument("--vector", choices=["svg", "pdf"], help="also write each figure in this format")
        # Otherwise a scale such as -5:5 would be taken for an unknown flag.
        parser._negative_number_matcher = re.compile(r"-[\d.,]")

    def add_own_arguments(self, parser: CommandParser) -> None:
        raise NotImplementedError

    def read_answers(self, flags: dict[str, Any]) -> Answers:
        """It also checks what saving will need, so that no long computation ends in a refusal."""
        options = Options.parse(**{name: flags[name] for name in ("task", "column", "where", "scale")})
        answers = read_files([(path, path.name) for path in flags["files"]], options)
        with open_marks(answers.items.tolist(), flags["images"]), explain_os_error(f"Cannot write to {flags['out']}"):
            flags["out"].mkdir(parents=True, exist_ok=True)
        return answers

    def save(self, result: Result | Comparison, flags: dict[str, Any]) -> None:
        with explain_os_error(f"Cannot write to {flags['out']}"):
            result.save(flags["out"], images=flags["images"], width=flags["width"], format=flags["vector"] or "png")
        copies = f", with each figure also as {flags['vector'].upper()}" if flags["vector"] else ""
        self.stdout.write(f"{result}\nWrote {', '.join(result.report['files'])} to {flags['out']}{copies}")


def list_entries(title: str, entries: dict[str, str]) -> str:
    return "\n".join([f"{title}:", *(f"  {name:<15}{text}" for name, text in entries.items())])


def read_size(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


@contextmanager
def explain_os_error(attempt: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(f"{attempt}: {error.strerror}.") from error


@contextmanager
def show_progress(title: str) -> Iterator[Report]:
    # The delay keeps the bar away from a refusal that comes at once.
    with tqdm(desc=title, total=100, bar_format="{l_bar}{bar}| {elapsed}", file=sys.stderr, delay=0.01) as bar:

        def advance(share: float) -> None:
            bar.update(math.floor(100 * share) - bar.n)

        yield advance
        advance(1)
