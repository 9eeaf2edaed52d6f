from argparse import Namespace

from tercet.cli.steps import read_answers, save, show_progress
from tercet.fitting import trust


def run(flags: Namespace) -> None:
    answers = read_answers(flags)
    with show_progress("Trust") as progress:
        result = trust(answers, dimensions=flags.dimensions, seed=flags.seed, pool=flags.pool, callback=progress)
    save(result, flags)
