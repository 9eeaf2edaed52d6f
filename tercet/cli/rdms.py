from argparse import Namespace

from tercet.cli.steps import explain_os_error, read_answers, show_progress
from tercet.matrices import save_rdms
from tercet.reports.reading import describe_reading


def run(flags: Namespace) -> None:
    answers = read_answers(flags)
    with show_progress("Matrices") as progress, explain_os_error(f"Cannot write to {flags.out}"):
        lines = save_rdms(answers, flags.out, seed=flags.seed, callback=progress)
    print("\n".join([*describe_reading(answers).summarise(is_pooled=False), *lines, f"Wrote them to {flags.out}"]))
