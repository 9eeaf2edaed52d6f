import json
import warnings
from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

import tercet
from crowd.management.file_commands import AnswersCommand, list_entries, read_size, show_progress
from tercet.features import read_features
from tercet.fitting import check_conditions, check_request
from tercet.methods import METHODS


class Command(AnswersCommand):
    help = "Fit answers, and write the result, a picture and a report.\nIt needs no server or database."

    def add_own_arguments(self, parser: CommandParser) -> None:
        methods = list_entries("methods", {name: method.purpose for name, method in METHODS.items()})
        parser.epilog = f"{methods}\n\n{parser.epilog}"
        parser.add_argument("--method", required=True, choices=METHODS, metavar="M", help="see below")
        parser.add_argument(
            "--dimensions", type=read_size, metavar="D", help="default 2, or auto; sparse starts from 30"
        )
        parser.add_argument("--maps", type=read_size, metavar="K", help="default 2, or auto")
        parser.add_argument(
            "--features", type=Path, metavar="PATH", help="a table of numbers or texts for the items, or their images"
        )
        parser.add_argument("--regions", action="store_true", default=None, help="add each item's confidence region")
        parser.add_argument(
            "--param", type=_read_parameter, action="append", metavar="NAME=VALUE", help="such as method=tree"
        )

    def handle(self, *args: Any, method: str, **flags: Any) -> None:
        request = {name: flags[name] for name in ("dimensions", "maps", "seed", "regions")}
        request["parameters"] = dict(flags["param"] or [])
        check_request(method, **request, has_features=bool(flags["features"]))
        answers = self.read_answers(flags)
        check_conditions(answers, flags["pool"])
        if flags["features"]:
            with show_progress("Features") as progress:
                request["features"] = read_features(flags["features"], progress, answers.items.tolist())
        # The summary has the warnings.
        with show_progress(METHODS[method].title) as progress, warnings.catch_warnings(action="ignore"):
            result = tercet.fit(answers, method, pool=flags["pool"], callback=progress, **request)
        self.save(result, flags)


def _read_parameter(text: str) -> tuple[str, Any]:
    name, has_value, value = (part.strip() for part in text.partition("="))
    if not has_value:
        raise ArgumentTypeError(f"write it as NAME=VALUE, not {text}")
    try:
        return name, json.loads(value.lower().replace("none", "null"))
    except ValueError:
        return name, float(value) if value.replace(".", "", 1).isdecimal() else value
