import json
import re
import warnings
from argparse import ArgumentTypeError, RawDescriptionHelpFormatter
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser, DjangoHelpFormatter

import tercet
from crowd.management.file_commands import FileCommand, explain_os_error, show_progress
from tercet.features import read_features
from tercet.fitting import check_request
from tercet.methods import METHODS
from tercet.reading import ROLES, Options, read_files
from tercet.tasks import TASKS


class Formatter(DjangoHelpFormatter, RawDescriptionHelpFormatter):
    """Keeps the lines of the lists below the options."""


class Command(FileCommand):
    help = "Fit answers, and write the result, a picture and a report.\nIt needs no server or database."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.formatter_class = Formatter
        parser.epilog = "\n\n".join(
            [_list("methods", {name: method.purpose for name, method in METHODS.items()}), _list("roles", ROLES)]
        )
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a table, JSON, npy or mat, or a ZIP")
        parser.add_argument("--method", required=True, choices=METHODS, metavar="M", help="see below")
        parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder to write to")
        parser.add_argument(
            "--dimensions", type=_read_size, metavar="D", help="default 2, or auto; sparse starts from 30"
        )
        parser.add_argument("--maps", type=_read_size, metavar="K", help="default 2, or auto")
        parser.add_argument("--seed", type=int, default=0, metavar="S", help="default 0")
        parser.add_argument(
            "--features", type=Path, metavar="PATH", help="a table of numbers or texts for the items, or their images"
        )
        parser.add_argument("--regions", action="store_true", help="add a confidence region for each item")
        parser.add_argument(
            "--param", type=_read_parameter, action="append", metavar="NAME=VALUE", help="such as method=tree"
        )
        reading = parser.add_argument_group("reading the files")
        reading.add_argument("--task", metavar="T", help=f"what the rows answer: {', '.join(TASKS)}")
        repeatable: dict[str, Any] = {"action": "append", "default": []}
        reading.add_argument("--column", **repeatable, metavar="ROLE=NAME", help="a heading, or a position from 1")
        reading.add_argument("--where", **repeatable, metavar="COLUMN=VALUE", help="keep only these rows")
        reading.add_argument("--scale", metavar="LEFT:RIGHT", help="the responses that mean surely left and right")
        # Otherwise a scale such as -5:5 would be taken for an unknown flag.
        parser._negative_number_matcher = re.compile(r"-[\d.,]")

    def handle(self, *args: Any, files: list[Path], method: str, out: Path, **flags: Any) -> None:
        request = {name: flags[name] for name in ("dimensions", "maps", "seed", "regions")}
        request["parameters"] = dict(flags["param"] or [])
        check_request(method, **request, has_features=bool(flags["features"]))
        options = Options.parse(**{name: flags[name] for name in ("task", "column", "where", "scale")})
        answers = read_files([(path, path.name) for path in files], options)
        with explain_os_error(f"Cannot write to {out}"):
            out.mkdir(parents=True, exist_ok=True)
        if flags["features"]:
            with show_progress("Features") as progress:
                request["features"] = read_features(flags["features"], progress)
        # The summary has the warnings.
        with show_progress(METHODS[method].title) as progress, warnings.catch_warnings(action="ignore"):
            result = tercet.fit(answers, method, callback=progress, **request)
        with explain_os_error(f"Cannot write to {out}"):
            result.save(out)
        self.stdout.write(f"{result}\nWrote {', '.join(result.report['files'])} to {out}")


def _list(title: str, entries: dict[str, str]) -> str:
    return "\n".join([f"{title}:", *(f"  {name:<14}{text}" for name, text in entries.items())])


def _read_size(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _read_parameter(text: str) -> tuple[str, Any]:
    name, has_value, value = (part.strip() for part in text.partition("="))
    if not has_value:
        raise ArgumentTypeError(f"write it as NAME=VALUE, not {text}")
    try:
        return name, json.loads(value.lower().replace("none", "null"))
    except ValueError:
        return name, float(value) if value.replace(".", "", 1).isdecimal() else value
