from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from crowd.errors import Refusal
from crowd.exchange.backup import describe_backup, write_backup
from crowd.management.database import explain_faults, is_up_to_date
from crowd.upkeep.backups import back_up_now


class Command(BaseCommand):
    help = "Write the database and the images to one file. Studies can go on meanwhile."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, nargs="?", help="default: a new one among the automatic backups")

    def handle(self, *args: Any, file: Path | None, **options: Any) -> None:
        if file is None:
            with explain_faults("make the backup"):
                if not is_up_to_date():
                    raise Refusal("Name a file. This version of Tercet has not run on this installation yet.")
                self.stdout.write(f"Wrote {back_up_now()}")
            return
        if file.is_dir() or not file.parent.is_dir():
            raise Refusal(f"Cannot write {file}. Name a file in a folder that exists.")
        with explain_faults("make the backup"):
            self.stdout.write(f"Wrote {file}: {describe_backup(write_backup(file))}")
