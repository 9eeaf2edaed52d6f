from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from crowd.errors import Refusal
from crowd.exchange.backup import describe_backup
from crowd.exchange.restore import restore_backup
from crowd.management.database import lock_schema
from crowd.management.installation import require_stopped
from crowd.site.scratch import ScratchFolder
from crowd.upkeep.offsite import fetch_copy


class Command(BaseCommand):
    help = "Fill this installation from a backup. Stop the site and the workers first."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", nargs="?", default="")
        parser.add_argument("--overwrite", action="store_true", help="replace all accounts and studies that are here")
        parser.add_argument("--offsite", action="store_true", help="take the off-site copy of that name, or the newest")

    def handle(self, *args: Any, file: str, overwrite: bool, offsite: bool, **options: Any) -> None:
        if not (file or offsite):
            raise Refusal("Name the backup's file, or add --offsite.")
        with lock_schema("restore the backup"):
            require_stopped()
            scratch = ScratchFolder()
            try:
                path = fetch_copy(file, scratch.path) if offsite else Path(file)
                manifest = restore_backup(path, overwrite=overwrite)
            finally:
                scratch.remove()
            self.stdout.write(f"Restored {path.name if offsite else path}: {describe_backup(manifest)}")
