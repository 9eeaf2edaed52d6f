import warnings
from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

import tercet
from crowd.management.file_commands import AnswersCommand, read_size, show_progress
from tercet.errors import Refusal
from tercet.item_models import AUTO, CHOICES


class Command(AnswersCommand):
    help = "Compare models with people, groups with each other, or labels with a map.\nIt needs no server or database."

    def add_own_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--model",
            type=_read_model,
            action="append",
            default=[],
            metavar="NAME=TABLE",
            help="repeatable: a table of features or texts, of similarities or distances, or a folder of images",
        )
        parser.add_argument(
            "--similarity",
            type=str.lower,
            choices=CHOICES,
            default=AUTO,
            metavar="S",
            help="how features are compared: auto (default), cosine, dot, euclidean or standardised",
        )
        parser.add_argument("--by", metavar="COLUMN", help="the column that says which group an answer is in")
        parser.add_argument("--labels", type=Path, metavar="TABLE", help="numbers or categories for the items")
        parser.add_argument("--dimensions", type=read_size, metavar="D", help="of the map for --labels; default 2")

    def handle(self, *args: Any, model: list[tuple[str, Path]], **flags: Any) -> None:
        if len(models := dict(model)) < len(model):
            raise Refusal("Two models have the same name. Give each its own, as in --model NAME=TABLE.")
        request = {name: flags[name] for name in ("similarity", "by", "labels", "dimensions", "pool", "seed")}
        answers = self.read_answers(flags)
        with show_progress("Comparing") as progress, warnings.catch_warnings(action="ignore"):
            comparison = tercet.compare(answers, models, callback=progress, **request)
        self.save(comparison, flags)


def _read_model(text: str) -> tuple[str, Path]:
    name, has_path, path = text.partition("=")
    if not (has_path and name.strip() and path):
        raise ArgumentTypeError(f"write it as NAME=TABLE, not {text}")
    return name.strip(), Path(path)
