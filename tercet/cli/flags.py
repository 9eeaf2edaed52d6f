"""The flags of each command. Nothing here may import a numerical library."""

import json
import re
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from tercet.catalogue import DEFAULT_METHOD, IMAGE_MODEL, METHOD_PURPOSES, ROLES, SIMILARITIES, TASK_NAMES, TEXT_MODEL
from tercet.figures.formats import FIRST_AXES, WIDTHS


def _add_files(parser: ArgumentParser, has_seed: bool = True) -> None:
    """For every command that reads files of answers and writes a folder of results."""
    parser.epilog = list_entries(
        "roles", ROLES | {"option1 ...": "Each option of a ranking", "choice1 ...": "Each choice"}
    )
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a table, JSON, npy or mat, or a ZIP")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder to write to")
    if has_seed:
        parser.add_argument("--seed", type=int, default=0, metavar="S", help="default 0")

    reading = parser.add_argument_group("reading the files")
    reading.add_argument("--task", metavar="T", help=f"what the rows answer: {', '.join(TASK_NAMES)}")
    reading.add_argument(
        "--column", action="append", default=[], metavar="ROLE=NAME", help="a heading, or a position from 1"
    )
    reading.add_argument("--where", action="append", default=[], metavar="COLUMN=VALUE", help="keep only these rows")
    reading.add_argument("--scale", metavar="LEFT:RIGHT", help="the two end responses, or all the steps")
    # Otherwise a scale such as -5:5 would be taken for an unknown flag.
    parser._negative_number_matcher = re.compile(r"-[\d.,]")


def add_answers(parser: ArgumentParser) -> None:
    """For a command that analyses one condition, and draws figures."""
    _add_files(parser)
    parser.add_argument("--pool", action="store_true", help="analyse several conditions together")
    figures = parser.add_argument_group("figures")
    figures.add_argument("--images", type=Path, metavar="PATH", help="a folder or ZIP, to show the items' images")
    figures.add_argument("--width", choices=WIDTHS, default="double", help="in journal columns; default double")
    figures.add_argument("--vector", choices=["svg", "pdf"], help="also write each figure in this format")


def add_fit(parser: ArgumentParser) -> None:
    add_answers(parser)
    methods = METHOD_PURPOSES | {"mlds": "a difference scale, from triads of items with physical values"}
    parser.epilog = f"{list_entries('methods', methods)}\n\n{parser.epilog}"
    parser.add_argument(
        "--method", default=DEFAULT_METHOD, choices=methods, metavar="M", help="see below; default %(default)s"
    )
    parser.add_argument(
        "--dimensions",
        type=_read_size,
        metavar="D",
        help="a number, or auto. By default the method auto learns it, sparse starts from 30, and the others use 2",
    )
    parser.add_argument(
        "--axes", type=int, nargs=2, default=FIRST_AXES, metavar="N", help="the two dimensions to draw; default 1 2"
    )
    parser.add_argument(
        "--by", metavar="COLUMN", help="an aligned result for each annotator, session, condition or other group"
    )
    parser.add_argument(
        "--levels", type=Path, metavar="TABLE", help="for mlds, the items' physical values; default from their names"
    )
    parser.add_argument("--maps", type=_read_size, metavar="K", help="default 2, or auto")
    parser.add_argument(
        "--features", type=Path, metavar="PATH", help="a table of numbers or texts for the items, or their images"
    )
    parser.add_argument("--regions", action="store_true", default=None, help="draw each item's confidence region")
    parser.add_argument(
        "--param", type=_read_parameter, action="append", default=[], metavar="NAME=VALUE", help="such as method=tree"
    )


def add_trust(parser: ArgumentParser) -> None:
    add_answers(parser)
    parser.add_argument("--dimensions", type=_read_size, metavar="D", help="of the map that is tested; default auto")


def add_annotators(parser: ArgumentParser) -> None:
    _add_files(parser)
    parser.set_defaults(images=None)


def add_queries(parser: ArgumentParser) -> None:
    _add_files(parser, has_seed=False)
    parser.set_defaults(images=None)


def add_compare(parser: ArgumentParser) -> None:
    add_answers(parser)
    parser.add_argument(
        "--model",
        type=_read_model,
        action="append",
        default=[],
        metavar="NAME=TABLE",
        help="repeatable: a table of features, texts, similarities, distances or answers, or a folder of images",
    )
    parser.add_argument(
        "--similarity",
        type=str.lower,
        choices=["auto", *SIMILARITIES],
        default="auto",
        metavar="S",
        help="how features are compared: auto (default), cosine, dot, euclidean or standardised",
    )
    parser.add_argument("--by", metavar="COLUMN", help="session, condition, or another column that forms groups")
    parser.add_argument("--labels", type=Path, metavar="TABLE", help="numbers or categories for the items")
    parser.add_argument(
        "--dimensions", type=_read_size, metavar="D", help="of the map for --labels; by default the answers decide"
    )


def add_features(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", type=Path, metavar="PATH", help="a folder or ZIP of images, or a table with the headings name and text"
    )
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="the CSV file to write")
    parser.add_argument(
        "--model",
        default="",
        metavar="NAME",
        help="a pretrained network's name on the Hugging Face hub, or its folder; "
        f"default {IMAGE_MODEL}, or {TEXT_MODEL} for texts",
    )


def list_entries(title: str, entries: dict[str, str]) -> str:
    lines = [f"  {name:<15}{text}" for name, text in entries.items()]
    return "\n".join([f"{title}:", *lines])


def _read_size(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _read_parameter(text: str) -> tuple[str, object]:
    name, has_value, value = (part.strip() for part in text.partition("="))
    if not has_value:
        raise ArgumentTypeError(f"write it as NAME=VALUE, not {text}")
    try:
        return name, json.loads(value.lower().replace("none", "null"))
    except ValueError:
        # JSON has no numbers such as .5 or 5.
        is_number = value.replace(".", "", 1).isdecimal()
        return name, float(value) if is_number else value


def _read_model(text: str) -> tuple[str, Path]:
    name, has_path, path = text.partition("=")
    if not (has_path and name.strip() and path):
        raise ArgumentTypeError(f"write it as NAME=TABLE, not {text}")
    return name.strip(), Path(path)
