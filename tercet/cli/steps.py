"""The steps that commands share: read the answers, show progress, and save the result."""

import json
import math
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.progress import Progress
from tercet.reading import Options, read_files
from tercet.saving import open_marks

if TYPE_CHECKING:
    from tercet import Comparison, Result, SeparateResults


def read_answers(flags: Namespace) -> Answers:
    """It also checks what saving will need, so that no long computation ends in a refusal."""
    options = Options.parse(flags.task, flags.column, flags.where, flags.scale)
    answers = read_files([(path, path.name) for path in flags.files], options)
    with open_marks(answers.items.tolist(), flags.images), explain_os_error(f"Cannot write to {flags.out}"):
        flags.out.mkdir(parents=True, exist_ok=True)
    return answers


def save(result: "Result | SeparateResults | Comparison", flags: Namespace, **options: Any) -> None:
    earlier = _list_earlier_files(flags.out)
    with explain_os_error(f"Cannot write to {flags.out}"):
        result.save(flags.out, images=flags.images, width=flags.width, format=flags.vector or "png", **options)
    copies = f", with each figure also as {flags.vector.upper()}" if flags.vector else ""
    print(f"{result}\nWrote {', '.join(result.report['files'])} to {flags.out}{copies}")
    if stale := [name for name in earlier if name not in result.report["files"]]:
        print(f"Warning: the folder still holds files of an earlier result: {', '.join(stale)}.")


def _list_earlier_files(folder: Path) -> list[str]:
    """They could be taken for a part of the next result."""
    try:
        names = json.loads((folder / "report.json").read_bytes())["files"]
        return [name for name in names if (folder / name).exists()]
    except (OSError, ValueError, KeyError, TypeError):
        return []


@contextmanager
def explain_os_error(attempt: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(f"{attempt}: {error.strerror}.") from error


@contextmanager
def show_progress(title: str) -> Iterator[Progress]:
    """Warnings are silenced meanwhile. They would break the bar, and the result's summary repeats them."""
    # The delay keeps the bar away from a refusal that comes at once.
    bar = tqdm(desc=title, total=100, bar_format="{l_bar}{bar}| {elapsed}", file=sys.stderr, delay=0.01)

    def advance(share: float) -> None:
        bar.update(math.floor(100 * share) - bar.n)

    with bar, warnings.catch_warnings(action="ignore"):
        yield advance
        advance(1)
