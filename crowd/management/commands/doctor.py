import sys
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from crowd.management.database import explain_faults, is_up_to_date
from crowd.studies.accounts import make_setup_path
from crowd.upkeep.checks import Check, check_address, run_checks


class Command(BaseCommand):
    help = "Check that this installation is ready for real annotators. The exit status is 1 if it is not."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        setup_path = None
        with explain_faults("check the installation"):
            if is_up_to_date():
                checks, setup_path = run_checks(), make_setup_path()
            else:
                finding = f"This version of Tercet has not run with the data in {settings.DATA_DIR}."
                checks = [check_address(), Check("Database", finding, "Start `tercet serve`, or set TERCET_DATA_DIR.")]
        for check in checks:
            self.stdout.write(f"{check.verdict.upper():<7} {check.name:<14} {check.finding}")
            if check.advice:
                self.stdout.write(f"{'':<22} {check.advice}")
        if setup_path and settings.PUBLIC_URL:
            self.stdout.write(f"\nMake the first account: {settings.PUBLIC_URL}{setup_path}")
        if any(check.has_failed for check in checks):
            sys.exit(1)
