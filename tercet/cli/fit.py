from argparse import Namespace

from tercet.cli.steps import read_answers, save, show_progress
from tercet.features import read_features
from tercet.figures.formats import NoSuchAxes, check_axes
from tercet.fitting import check_conditions, check_fit, fit
from tercet.methods import METHODS
from tercet.methods.settings import MAX_DIMENSIONS


def run(flags: Namespace) -> None:
    parameters = dict(flags.param)
    has_features = flags.features is not None
    sizes = flags.dimensions, flags.maps
    check_fit(flags.method, *sizes, flags.seed, flags.regions, parameters, has_features, flags.by, flags.levels)
    check_axes(flags.axes, MAX_DIMENSIONS)
    answers = read_answers(flags)
    if flags.by is None:
        check_conditions(answers, flags.pool)
    features = None
    if has_features:
        with show_progress("Features") as progress:
            features = read_features(flags.features, progress, answers.items.tolist())
    with show_progress(METHODS[flags.method].title if flags.method in METHODS else "Difference scaling") as progress:
        result = fit(
            answers,
            flags.method,
            dimensions=flags.dimensions,
            maps=flags.maps,
            seed=flags.seed,
            features=features,
            regions=flags.regions,
            parameters=parameters,
            pool=flags.pool,
            by=flags.by,
            levels=flags.levels,
            callback=progress,
        )
    try:
        save(result, flags, axes=flags.axes)
    except NoSuchAxes as refusal:
        # Nobody knew how many dimensions the map would have, and a long fit must not be lost.
        save(result, flags)
        print(f"Warning: the figure ignores --axes. {refusal}")
