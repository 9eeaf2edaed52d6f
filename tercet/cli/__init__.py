"""The commands that work on files, without a server or a database.

A command is a line in `COMMANDS`, its flags in `flags`, and a module of its name with a function `run`. That module
is imported only after the flags have been parsed, so help and a mistyped flag wait for no numerical library.
"""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NamedTuple

from tercet.cli import flags


class Command(NamedTuple):
    summary: str
    add_flags: Callable[[ArgumentParser], None]


COMMANDS = {
    "fit": Command("Fit answers, and write the result, a picture and a report", flags.add_fit),
    "trust": Command("Test whether a map of the answers can be believed", flags.add_trust),
    "annotators": Command("Check how each annotator answered, and flag doubtful ones", flags.add_annotators),
    "compare": Command("Compare models with people, groups with each other, or labels with a map", flags.add_compare),
    "rdms": Command("Write dissimilarity matrices for rsatoolbox", flags.add_annotators),
    "queries": Command("List the queries in some answers, for a model to answer", flags.add_queries),
    "features": Command("Compute features of images or texts, for `tercet fit --features`", flags.add_features),
}


def run(arguments: Sequence[str]) -> None:
    """The first argument is a key of `COMMANDS`."""
    name, *rest = arguments
    command = COMMANDS[name]
    parser = ArgumentParser(
        prog=f"tercet {name}",
        description=f"{command.summary}.\nIt runs on this computer, and needs no server or database.",
        formatter_class=RawDescriptionHelpFormatter,
    )
    command.add_flags(parser)
    parsed = parser.parse_args(rest)
    import_module(f"tercet.cli.{name}").run(parsed)
