"""The fits and Trust, as the command and notebooks ask for them: check the request, read, analyse, and report."""

import warnings
from collections.abc import Mapping
from numbers import Integral
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import msgspec
import numpy as np

from tercet.analyses import FITS
from tercet.analyses.fits import FitParameters, check_needs
from tercet.analyses.separate_fits import MLDS, Request, fit_separately
from tercet.analyses.trust import TRUST, TrustParameters
from tercet.answers import Answers
from tercet.catalogue import DEFAULT_METHOD
from tercet.errors import Refusal
from tercet.features import attach_features, read_features
from tercet.item_features import Features
from tercet.methods import METHODS, Method
from tercet.methods.settings import AUTO, MAPS, MAX_DIMENSIONS, MAX_MAPS, MAX_SEED
from tercet.options import Options
from tercet.progress import Progress, divide_progress
from tercet.reading import read
from tercet.reports.reading import describe_reading
from tercet.results import Result
from tercet.separate_results import SeparateResults
from tercet.separating import find_grouping, find_levels, is_difference_design
from tercet.wording import join_words, list_some

if TYPE_CHECKING:
    import pandas as pd

OWN_FLAGS = {"n_components": "--dimensions", "n_maps": "--maps", "random_state": "--seed"}
# As in `embedding.MLDS`, whose import takes seconds.
MAX_LAPSE = 0.4
TRIADS = f"By the numbers in the names, these queries are triads. --method {MLDS} fits those better than a map."
NO_ANNOTATORS = "The file has no annotator column, so all rows count as one person's."


def fit(
    answers: "Answers | pd.DataFrame | str | PathLike[str]",
    method: str = DEFAULT_METHOD,
    *,
    dimensions: int | str | None = None,
    maps: int | str | None = None,
    seed: int = 0,
    features: "pd.DataFrame | Mapping[str, Any] | str | PathLike[str] | Features | None" = None,
    regions: bool | None = None,
    parameters: Mapping[str, Any] | None = None,
    pool: bool = False,
    by: str | None = None,
    levels: "pd.DataFrame | pd.Series | Mapping[str, float] | str | PathLike[str] | None" = None,
    callback: Progress | None = None,
) -> Result | SeparateResults:
    """Fit all the answers, and measure the accuracy of a second fit on queries that it has not seen.

    Parameters
    ----------
    answers : Answers, DataFrame or path
        What `tercet.read` returns, or what it reads without options. The order of the rows does not matter.
    method : str
        One of those that `tercet fit --help` lists. The default, "auto", is the mean of many plausible maps. It learns
        its dimensions and each annotator's weight, and gives the uncertainty of positions, distances and neighbours.
        "mlds" is a difference scale, for triads of items that have physical values.
    dimensions, maps : int or "auto", optional
        "auto" takes as many as the answers support, which the default method does anyway. The other methods that have
        them use 2 by default. For "sparse", `dimensions` is the number to start from, by default 30.
    seed : int
    features : DataFrame or path, optional
        A name and numbers for each item, a table of texts, or a folder of images. They serve as a prior on a single
        map, and place the items that are in no answer.
    regions : bool, optional
        Draw a 95% confidence region for each item of a single map. "auto" always estimates them. Another method
        takes one more fit, and by default does so only for one dimension and up to 100,000 answers.
    parameters : dict, optional
        Other parameters of the method's estimator in `embedding`, such as `{"penalty": 0.5}` for "tste".
    pool : bool
        Fit answers from several conditions together, which is otherwise refused.
    by : str, optional
        "annotator", "session", "condition" or another column. Each gets a map or scale of its own, in each condition
        unless they are pooled. The maps are aligned, and people who repeated queries get a test-retest reliability.
        If the items' names are physical values and the queries are triads, "auto" gives difference scales.
    levels : mapping, Series, DataFrame or path, optional
        For "mlds": each item's physical value. By default it is the number in the item's name.
    callback : callable, optional
        Called with the share that is done, from 0 to 1. It can end the fit by raising.

    Raises
    ------
    Refusal
        If an argument is wrong, or the method does not suit the answers.
    """
    asked = check_fit(method, dimensions, maps, seed, regions, parameters or {}, features is not None, by, levels)
    answers = answers if isinstance(answers, Answers) else read(answers)
    if by is not None or method == MLDS:
        return _fit_by(answers, by, Request(method, asked), levels, int(seed), pool, callback or (lambda _: None))
    check_conditions(answers, pool)
    # Before any features, which may take minutes to compute.
    check_needs(METHODS[method], answers)
    reading = describe_reading(answers)
    computing, fitting = divide_progress(callback or (lambda _: None), [isinstance(features, str | PathLike), 1])
    if features is not None:
        answers = attach_features(answers, read_features(features, computing, answers.items.tolist()))
    found = FITS[method].run(answers, asked, int(seed), fitting)
    if METHODS[method].reads_annotators and not found.has_annotators:
        found = msgspec.structs.replace(found, warnings=[*found.warnings, NO_ANNOTATORS])
    for warning in found.warnings:
        warnings.warn(warning, stacklevel=2)
    if is_difference_design(answers):
        reading = msgspec.structs.replace(reading, notes=[*reading.notes, TRIADS])
    return Result.of_fit(found, answers, reading)


def _fit_by(
    answers: Answers, by: str | None, request: Request, levels: object, seed: int, pool: bool, progress: Progress
) -> SeparateResults:
    if by is None:
        check_conditions(answers, pool)
    grouping, inputs = find_grouping(answers, by), list(answers.source.paths if answers.source else ())
    is_open = request in (Request(), Request(parameters=FitParameters(dimensions=1)))
    if is_open and is_difference_design(answers):
        request = Request(MLDS)
    if request.method == MLDS:
        found, paths = find_levels(answers, levels)
        request, inputs = request._replace(levels=found), [*inputs, *paths]
    pools = pool or bool(grouping and grouping.by == "condition")
    fits = fit_separately(answers, grouping, request, seed, progress, pools=pools)
    return SeparateResults(fits, answers, describe_reading(answers), inputs)


def trust(
    answers: "Answers | pd.DataFrame | str | PathLike[str]",
    *,
    dimensions: int | str | None = None,
    seed: int = 0,
    pool: bool = False,
    callback: Progress | None = None,
) -> Result:
    """Test whether the recommended map of the answers can be believed.

    The result has the map's cross-validated accuracy beside the noise ceiling, a learning curve with a forecast, the
    number of dimensions that the answers support, and a confidence region for each item.

    Parameters
    ----------
    answers, seed, pool, callback
        As for `tercet.fit`.
    dimensions : int, optional
        Of the map that is tested. By default, as many as the answers support.

    Raises
    ------
    Refusal
        If an argument is wrong, or there are answers to fewer than 50 different queries.
    """
    check_seed(seed)
    n_axes = _check_size("--dimensions", dimensions, MAX_DIMENSIONS)
    parameters = TrustParameters(dimensions=n_axes if isinstance(n_axes, int) else None)
    answers = answers if isinstance(answers, Answers) else read(answers)
    check_conditions(answers, pool)
    found = TRUST.run(answers, parameters, int(seed), callback or (lambda _: None))
    return Result.of_fit(found, answers, describe_reading(answers))


def check_fit(
    name: str,
    dimensions: object,
    maps: object,
    seed: object,
    regions: bool | None,
    parameters: Mapping[str, Any],
    has_features: bool,
    by: object,
    levels: object,
) -> FitParameters:
    """As `check_request`, for a fit that may also be separate or a difference scale."""
    if by is not None and not (isinstance(by, str) and by.strip()):
        raise Refusal("--by takes the name of a column, such as annotator, session or condition.")
    if name == MLDS:
        check_seed(seed)
        if dimensions not in (None, 1) or maps not in (None, 1) or has_features:
            raise Refusal("A difference scale is one map with one dimension, and takes no features.")
        lapse = parameters.get("lapse") or 0
        if parameters.keys() - {"lapse"} or not (isinstance(lapse, int | float) and 0 <= lapse <= MAX_LAPSE):
            raise Refusal(f"A difference scale has one parameter: lapse, from 0 to {MAX_LAPSE}.")
        return FitParameters(options=dict(parameters))
    if levels is not None:
        raise Refusal(f"--levels is for difference scales. Add --method {MLDS}.")
    asked = check_request(name, dimensions, maps, seed, regions, parameters, has_features)
    if by is None:
        return asked
    if METHODS[name].family != "maps":
        raise Refusal(f"--by is for the methods that give one map, and not for {METHODS[name].title}.")
    if has_features or regions:
        raise Refusal("--by takes no --features or --regions. For those, fit one part at a time with --where.")
    if asked.dimensions == AUTO and name != DEFAULT_METHOD:
        raise Refusal(f"With --by, give {METHODS[name].title} a number of dimensions, or use the default method.")
    return msgspec.structs.replace(asked, dimensions=None) if asked.dimensions == AUTO else asked


def check_request(
    name: str,
    dimensions: object,
    maps: object,
    seed: object,
    regions: bool | None,
    parameters: Mapping[str, Any],
    has_features: bool = False,
) -> FitParameters:
    """It needs no answers, so a command can refuse before it reads them."""
    if name not in METHODS:
        raise Refusal(f"There is no method {name!r}. The methods are {join_words([*METHODS, MLDS])}.")
    method = METHODS[name]
    check_seed(seed)
    if regions and method.family != "maps":
        raise Refusal(f"--regions is for the methods that give one map, and not for {method.title}.")
    if has_features and not method.takes_features:
        takers = join_words([other.name for other in METHODS.values() if other.takes_features])
        raise Refusal(f"{method.title} takes no --features. The methods that do are {takers}.")
    for parameter in parameters.keys() & OWN_FLAGS.keys():
        raise Refusal(f"Set {parameter} with {OWN_FLAGS[parameter]}.")

    n_axes = _check_size("--dimensions", dimensions, method.max_dimensions)
    n_maps = _check_size("--maps", maps, MAX_MAPS)
    if n_axes == AUTO and method.drops_dimensions:
        # Such a method chooses them anyway.
        n_axes = None
    if n_maps == 1 and method.family == "maps":
        # One map is all that it ever gives, so saying so is no mistake.
        n_maps = None
    sizes = [parameter for parameter, size in [("n_components", n_axes), ("n_maps", n_maps)] if size]
    _check_names(method, [*parameters, *sizes])
    if n_axes == AUTO and MAPS in method.settings:
        raise Refusal("--dimensions auto is for one map. With several, give a number; --maps can be auto.")
    # The report must be JSON.
    options = {key: value.item() if isinstance(value, np.generic) else value for key, value in parameters.items()}
    return FitParameters(dimensions=n_axes, maps=n_maps, regions=regions, options=options)


def check_seed(seed: object) -> None:
    if not _is_within(seed, 0, MAX_SEED):
        raise Refusal(f"--seed must be from 0 to {MAX_SEED}.")


def check_conditions(answers: Answers, pool: bool) -> None:
    """People who were asked different questions share no map, so a mixture of their answers describes nobody."""
    names = answers.condition_names
    if len(names) < 2 or pool or answers.source is None:
        return
    column = answers.source.options.columns.get("condition", "condition")
    first, listed = Options(where={column: names[:1]}), list_some([f"“{name[:40]}”" for name in names])
    raise Refusal(
        f"{answers.source.name} has answers from {len(names):,} conditions: {listed}.\n"
        f"  Take one at a time: {first.to_flags()}\n    In Python: read(..., {first.to_keywords()})\n"
        "  Take them together: --pool\n    In Python: pool=True"
    )


def _is_within(value: object, low: int, high: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high


def _check_size(flag: str, size: Any, most: int) -> int | Literal["auto"] | None:
    if size in (None, AUTO):
        return size
    if not _is_within(size, 1, most):
        raise Refusal(f"{flag} must be from 1 to {most}, or {AUTO}.")
    return int(size)


def _check_names(method: Method, parameters: list[str]) -> None:
    known = method.list_options().keys()
    if unknown := sorted(set(parameters) - known):
        lacking = OWN_FLAGS.get(unknown[0], f"parameter {unknown[0]}")
        if method.name == DEFAULT_METHOD:
            _suggest_methods(unknown[0], lacking)
        others = ", ".join(sorted(known - OWN_FLAGS.keys()))
        raise Refusal(f"{method.title} has no {lacking}. Its parameters are: {others}.")


def _suggest_methods(parameter: str, lacking: str) -> None:
    """Someone who named no method may have meant one that has this parameter."""
    takers = [name for name, method in METHODS.items() if parameter in method.list_options()]
    if takers:
        example = "tste" if "tste" in takers else takers[0]
        raise Refusal(
            f"The default method, {DEFAULT_METHOD}, has no {lacking}. To set it, name the method, such as "
            f'--method {example}, or method="{example}" in Python. It belongs to {join_words(takers)}.'
        )
