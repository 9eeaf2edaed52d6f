from argparse import Namespace

from tercet.checking import check_annotators
from tercet.cli.steps import explain_os_error, read_answers, show_progress


def run(flags: Namespace) -> None:
    answers = read_answers(flags)
    with show_progress("Checking") as progress:
        check = check_annotators(answers, seed=flags.seed, callback=progress)
    with explain_os_error(f"Cannot write to {flags.out}"):
        check.save(flags.out)
    print(f"{check}\nWrote {', '.join(check.report['files'])} to {flags.out}")
