from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from crowd.management.file_commands import FileCommand, explain_os_error, show_progress
from tercet.errors import Refusal
from tercet.features import compute_features, write_features
from tercet.features.networks import IMAGE_MODEL, TEXT_MODEL
from tercet.wording import count


class Command(FileCommand):
    help = (
        "Compute features of images or texts with a pretrained network, on this computer, for `tercet fit --features`."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "path",
            type=Path,
            metavar="PATH",
            help="a folder or ZIP of images, or a table with the headings name and text",
        )
        parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="the CSV file to write")
        parser.add_argument(
            "--model",
            default="",
            metavar="NAME",
            help=f"a name on the Hugging Face hub, or a folder; default {IMAGE_MODEL}, or {TEXT_MODEL} for texts",
        )

    def handle(self, *args: Any, path: Path, out: Path, model: str, **flags: Any) -> None:
        if out.is_dir():
            raise Refusal(f"{out} is a folder. Give the name of a file, such as features.csv.")
        if out.exists() and path.exists() and out.samefile(path):
            raise Refusal(f"Writing to {out} would overwrite the input. Choose another file.")
        with explain_os_error(f"Cannot write to {out}"):
            out.parent.mkdir(parents=True, exist_ok=True)
        with show_progress("Features") as progress:
            features = compute_features(path, model, progress)
        with explain_os_error(f"Cannot write to {out}"), out.open("wb") as file:
            file.writelines(write_features(features))
        for note in features.notes:
            self.stdout.write(note)
        n_items, n_features = features.values.shape
        self.stdout.write(f"Wrote {n_features:,} features from {features.model} for {count(n_items, 'item')} to {out}")
