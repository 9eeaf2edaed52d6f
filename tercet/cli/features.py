from argparse import Namespace

from tercet.cli.steps import explain_os_error, show_progress
from tercet.errors import Refusal
from tercet.features import compute_features, write_features
from tercet.wording import count


def run(flags: Namespace) -> None:
    path, out = flags.path, flags.out
    if out.is_dir():
        raise Refusal(f"{out} is a folder. Give the name of a file, such as features.csv.")
    if out.exists() and path.exists() and out.samefile(path):
        raise Refusal(f"Writing to {out} would overwrite the input. Choose another file.")
    with explain_os_error(f"Cannot write to {out}"):
        out.parent.mkdir(parents=True, exist_ok=True)
    with show_progress("Features") as progress:
        features = compute_features(path, flags.model, progress)
    with explain_os_error(f"Cannot write to {out}"), out.open("wb") as file:
        file.writelines(write_features(features))
    for note in features.notes:
        print(note)
    n_items, n_features = features.values.shape
    print(f"Wrote {n_features:,} features from {features.model} for {count(n_items, 'item')} to {out}")
