from argparse import Namespace

from tercet.cli.steps import explain_os_error, read_answers
from tercet.comparing.queries import tabulate_answered_queries
from tercet.errors import Refusal
from tercet.reports.reading import describe_reading


def run(flags: Namespace) -> None:
    answers, out = read_answers(flags), flags.out / "queries.csv"
    # It may be the input, or hold a model's answers by now.
    if out.exists():
        raise Refusal(f"{out} exists already. Choose another folder.")
    table = tabulate_answered_queries(answers)
    with explain_os_error(f"Cannot write to {out}"), out.open("wb") as file:
        file.writelines(table.write())
    print("\n".join(describe_reading(answers).summarise(is_pooled=False)))
    print(f"Wrote {out}. Put the item that a model picks under “{table.header[-1]}”, and give it to `tercet compare`.")
