import os
import sys
from importlib import import_module
from importlib.metadata import version
from io import TextIOWrapper

from django.core.management import execute_from_command_line, load_command_class

from crowd.errors import Refusal


def main() -> None:
    if sys.argv[1:] in (["--version"], ["version"]):
        print(version("tercet"))
        return
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if sys.argv[1:2] in (["fit"], ["features"], ["compare"]):
            # Without the settings, so that it makes no data folder.
            load_command_class("crowd", sys.argv[1]).run_from_argv(sys.argv)
            return
        # Django would hide a refusal from the settings behind a traceback.
        import_module(os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowd.site.settings"))
        execute_from_command_line()
    except Refusal as refusal:
        sys.exit(str(refusal))
    except KeyboardInterrupt:
        sys.exit(130)
