import socket
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from crowd.analysis.workers import list_unserved_queues
from crowd.errors import Refusal
from crowd.management.database import explain_faults
from crowd.management.installation import open_installation
from crowd.management.supervision import listen_for_stop, supervise
from crowd.site.celery import reaches_broker
from crowd.site.supervisor import Supervisor


class Command(BaseCommand):
    help = "Run workers, and no site, until Ctrl-C."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--check", action="store_true", help="only test that this machine's workers can take runs")

    def handle(self, *args: Any, check: bool, **options: Any) -> None:
        if check:
            with explain_faults("check the workers"):
                if queues := " or ".join(list_unserved_queues(socket.gethostname())):
                    raise Refusal(f"No worker of this machine is taking {queues} runs.")
                if not reaches_broker():
                    raise Refusal("The broker is not responding.")
            return
        stopping = listen_for_stop()
        with open_installation():
            supervise(Supervisor(web=None, has_workers=True), stopping, lambda: True, "Tercet's workers are running.")
