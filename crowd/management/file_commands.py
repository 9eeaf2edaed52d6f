"""What the commands share that work on files, without a server or a database."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management.base import BaseCommand
from tqdm import tqdm

from tercet.errors import Refusal
from tercet.progress import Report


class FileCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        *["--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"]
    }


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
