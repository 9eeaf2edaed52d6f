"""Reads a file as the command does, and says what its answers mean."""

import shlex
from argparse import ArgumentParser

from tercet.reading import AmbiguousReading, Options, read_files


def read(paths, flags=""):
    parser = ArgumentParser()
    for name in ("column", "where"):
        parser.add_argument(f"--{name}", action="append", default=[])
    for name in ("task", "scale"):
        parser.add_argument(f"--{name}")
    # Plain argparse would take -5:5 for a flag.
    options = Options.parse(**vars(parser.parse_args(shlex.split(flags.replace("--scale -", "--scale=-")))))
    return read_files([(path, path.name) for path in (paths if isinstance(paths, list) else [paths])], options)


def list_printed_flags(message):
    """The options at the end of each suggestion, as a person would copy them."""
    return [line[line.index(": --") + 2 :] for line in message.splitlines()[1:] if ": --" in line]


def read_or_ask(paths, flags=""):
    """Return the answers, if there are any, and all that was said about the reading."""
    try:
        answers = read(paths, flags)
    except AmbiguousReading as error:
        return None, [str(error)]
    return answers, answers.source.warnings + answers.source.notes


def count_left_out(answers):
    return {reason: len(lines) for reason, lines in answers.source.left_out.items()}


def list_triplets(answers, rename=str):
    """What the answers imply, as sorted (target, closer, farther)."""
    return sorted(tuple(map(rename, row)) for row in answers.items[answers.task.to_triplets(answers.rows)].tolist())
