"""Whom the annotator check flags, in simulated crowds with a minority and guessers, and among real people."""

from collections import Counter
from pathlib import Path

import numpy as np

import tercet
from benchmarks.crowds import Person, ask, write_table
from benchmarks.inputs import find_data_folder
from benchmarks.installation import FOLDER
from benchmarks.markdown import print_header, print_row
from crowd.analysis.diagnostics import DIFFERENT
from crowd.analysis.execution import execute_run
from crowd.analysis.runs import create_run
from crowd.exchange.imports import import_table
from crowd.models import User
from crowd.studies.life_cycle import create_study

N_ITEMS, N_MAJORITY, N_GUESSERS, N_SEEDS = 25, 20, 5, 10
# The size of the minority, and each person's answers.
CROWDS = [(10, 30), (10, 60), (3, 60), (1, 60), (1, 125)]


def check(path: Path, seed: int) -> list[str]:
    """What is said of each annotator, in the order of their ids."""
    study = create_study(owner=User.objects.get_or_create(username="benchmark")[0], title="Flags")
    import_table(study=study, table=tercet.read(path))
    execute_run((run := create_run(study=study, method="annotators", seed=seed)).pk, "benchmark")
    flags = run.diagnoses.order_by("annotator__external_id").values_list("flags", flat=True)
    return [{"": "unflagged", DIFFERENT: "different"}.get(one, "flagged") for one in flags]


def simulate(n_minority: int, n_answers: int, seed: int) -> list[str]:
    rng, path = np.random.default_rng(seed), Path(FOLDER.name) / "answers.csv"
    shape, colour = rng.normal(size=(2, N_ITEMS, 2))
    people: list[Person] = [(shape, {})] * N_MAJORITY
    people += [(colour, {})] * n_minority + [(shape, {"guessing": 1})] * N_GUESSERS
    path.write_text(write_table(ask(people, len(people) * n_answers // 5, 5, rng)))
    return check(path, seed)


def tally(verdicts: np.ndarray) -> str:
    return ", ".join(f"{n} {verdict}" for verdict, n in Counter(verdicts.ravel().tolist()).most_common())


if __name__ == "__main__":
    folder = find_data_folder(__doc__)
    print_header("Simulated people", "Minority", "Answers each", "The majority", "The minority", "Guessers")
    for crowd in CROWDS:
        verdicts = np.array([simulate(*crowd, seed) for seed in range(N_SEEDS)])
        print_row(*crowd, *map(tally, np.split(verdicts, [N_MAJORITY, -N_GUESSERS], axis=1)))
    print_header("Real people", "Data set", "Annotators")
    for name in ("shapecolor.csv", "alien-eggs/triplets.csv"):
        print_row(name, tally(np.array(check(folder / name, 0))))
