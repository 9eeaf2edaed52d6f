from argparse import Namespace

from tercet.cli.steps import read_answers, save, show_progress
from tercet.comparing import compare
from tercet.errors import Refusal


def run(flags: Namespace) -> None:
    models = dict(flags.model)
    if len(models) < len(flags.model):
        raise Refusal("Two models have the same name. Give each its own, as in --model NAME=TABLE.")
    answers = read_answers(flags)
    with show_progress("Comparing") as progress:
        comparison = compare(
            answers,
            models,
            similarity=flags.similarity,
            by=flags.by,
            labels=flags.labels,
            dimensions=flags.dimensions,
            pool=flags.pool,
            seed=flags.seed,
            callback=progress,
        )
    save(comparison, flags)
