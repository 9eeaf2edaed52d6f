"""The `tercet` program. Commands on files go to `tercet.cli`, and only the others start Django."""

import gc
import os
import sys
from importlib import import_module
from io import TextIOWrapper

from crowd.errors import Refusal
from tercet import cli
from tercet.cli.flags import list_entries

SITE_COMMANDS = {
    "serve": "Run the site and its workers",
    "work": "Run workers, and no site",
    "doctor": "Check that the site is ready for real annotators",
    "backup": "Write the database and the items to one file",
    "restore": "Fill this installation from a backup",
    "token": "Print a user's API token",
    "changepassword": "Set a user's password",
}


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _dispatch(sys.argv[1:])
    except Refusal as refusal:
        sys.exit(str(refusal))
    except KeyboardInterrupt:
        sys.exit(130)


def _dispatch(arguments: list[str]) -> None:
    match arguments:
        case [] | ["--help" | "-h" | "help"]:
            _print_help()
        case ["--version" | "version"]:
            from importlib.metadata import version

            print(version("tercet"))
        case ["help", name] if name in cli.COMMANDS:
            cli.run([name, "--help"])
        case [name, *_] if name in cli.COMMANDS:
            _run_on_files(arguments)
        case _:
            _run_on_site()


def _run_on_files(arguments: list[str]) -> None:
    # Searching the libraries' objects for cycles, as they load and again at exit, would slow a small fit by a third.
    gc.set_threshold(500_000)
    cli.run(arguments)
    gc.freeze()


def _run_on_site() -> None:
    # Otherwise searching for cycles takes a third of a migration or a restore.
    gc.set_threshold(50_000)
    from django.core.management import execute_from_command_line

    # Django would hide a refusal from the settings behind a traceback.
    import_module(os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowd.site.settings"))
    execute_from_command_line()
    gc.freeze()


def _print_help() -> None:
    print(
        "usage: tercet COMMAND [--help] ...",
        list_entries("on files", {name: command.summary for name, command in cli.COMMANDS.items()}),
        list_entries("for the site", SITE_COMMANDS),
        "Django's commands also work. `tercet help --commands` lists them.",
        sep="\n\n",
    )
