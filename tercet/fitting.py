"""The one way from answers to a result. The site's runs, the command and notebooks all call `fit`."""

import warnings
from collections.abc import Mapping
from importlib.metadata import version
from numbers import Integral
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.features import attach_features, read_features
from tercet.item_features import Features
from tercet.methods import METHODS, Method
from tercet.methods.base import Fit
from tercet.methods.settings import AUTO, MAX_MAPS, MAX_SEED
from tercet.options import Options
from tercet.progress import Report, divide_progress
from tercet.reading import read
from tercet.results import Result
from tercet.statistics.feature_fits import assess_features, place_unjudged
from tercet.statistics.held_out import score_held_out
from tercet.statistics.regions import estimate_regions
from tercet.statistics.sizes import choose_sizes
from tercet.wording import join_words, list_some

if TYPE_CHECKING:
    import pandas as pd

OWN_FLAGS = {"n_components": "--dimensions", "n_maps": "--maps", "random_state": "--seed"}
NOT_SETTABLE = {"n_items", "callback", "init", "warm_start"}
# With fewer, resampling mostly draws the same answers again.
MIN_QUERIES_FOR_REGIONS = 50
MAX_ANSWERS_FOR_INTERVALS = 100_000


def fit(
    answers: "Answers | pd.DataFrame | str | PathLike[str]",
    method: str = "tste",
    *,
    dimensions: int | str | None = None,
    maps: int | str | None = None,
    seed: int = 0,
    features: "pd.DataFrame | Mapping[str, Any] | str | PathLike[str] | Features | None" = None,
    regions: bool | None = None,
    parameters: Mapping[str, Any] | None = None,
    pool: bool = False,
    callback: Report | None = None,
) -> Result:
    """Fit all the answers, and measure the accuracy of a second fit on queries that it has not seen.

    Parameters
    ----------
    answers : Answers, DataFrame or path
        What `tercet.read` returns, or what it reads without options. The order of the rows does not matter.
    method : str
        One of those that `tercet fit --help` lists.
    dimensions, maps : int or "auto", optional
        2 by default, for the methods that have them. "auto" chooses by held-out likelihood. For "sparse",
        `dimensions` is the number to start from, by default 30.
    seed : int
    features : DataFrame or path, optional
        A name and numbers for each item, a table of texts, or a folder of images. They serve as a prior on a single
        map, and place the items that are in no answer.
    regions : bool, optional
        Also estimate a 95% confidence region for each item of a single map, which takes up to 95 more fits. By
        default, only a map with one dimension gets them, from up to 100,000 answers.
    parameters : dict, optional
        Other parameters of the method's estimator in `embedding`, such as `{"penalty": 0.5}`.
    pool : bool
        Fit answers from several conditions together, which is otherwise refused.
    callback : callable, optional
        Called with the share that is done, from 0 to 1. It can end the fit by raising.

    Raises
    ------
    Refusal
        If an argument is wrong, or the method does not suit the answers.
    """
    chosen, complete = check_request(method, dimensions, maps, seed, regions, parameters or {}, features is not None)
    answers = answers if isinstance(answers, Answers) else read(answers)
    check_conditions(answers, pool)
    if regions is None:
        has_features = features is not None or answers.features is not None
        regions = dimensions == 1 and not has_features and _can_have_intervals(chosen, answers)
    _check_needs(chosen, answers, regions)
    reading, fitting = divide_progress(callback or (lambda _: None), [isinstance(features, str | PathLike), 1])
    facts = {"task": answers.task.name, "n_items": len(answers.items)}
    if features is not None:
        answers = attach_features(answers, read_features(features, reading, answers.items.tolist()))
    try:
        return _fit(chosen, answers, complete, int(seed), regions, facts, fitting)
    except Refusal:
        raise
    except ValueError as error:
        raise Refusal(f"{chosen.title} cannot be fitted: {error}.") from error


def check_request(
    name: str,
    dimensions: object,
    maps: object,
    seed: object,
    regions: bool | None,
    parameters: Mapping[str, Any],
    has_features: bool = False,
) -> tuple[Method, dict[str, Any]]:
    """Return the method and all its parameters. It needs no answers, so a command can refuse before it reads them."""
    if name not in METHODS:
        raise Refusal(f"There is no method {name!r}. The methods are {join_words(list(METHODS))}.")
    method = METHODS[name]
    if not _is_within(seed, 0, MAX_SEED):
        raise Refusal(f"--seed must be from 0 to {MAX_SEED}.")
    if regions and method.family != "maps":
        raise Refusal(f"--regions is for the methods that give one map, and not for {method.title}.")
    if has_features and not method.takes_features:
        takers = join_words([other.name for other in METHODS.values() if other.takes_features])
        raise Refusal(f"{method.title} takes no --features. The methods that do are {takers}.")
    if has_features and regions:
        raise Refusal("--regions cannot go with --features: resampling the answers would miss the features' errors.")
    for parameter in parameters.keys() & OWN_FLAGS.keys():
        raise Refusal(f"Set {parameter} with {OWN_FLAGS[parameter]}.")
    options = dict(parameters)
    if dimensions == AUTO and method.drops_dimensions:
        # Such a method chooses them anyway.
        dimensions = None
    for parameter, size, most in [("n_components", dimensions, method.max_dimensions), ("n_maps", maps, MAX_MAPS)]:
        if size not in (None, AUTO) and not _is_within(size, 1, most):
            raise Refusal(f"{OWN_FLAGS[parameter]} must be from 1 to {most}, or {AUTO}.")
        # One map is all that some methods ever give, so saying so is no mistake.
        if size is not None and (parameter, size, method.family) != ("n_maps", 1, "maps"):
            options[parameter] = size
    defaults = {key: value for key, value in method.list_parameters().items() if key not in NOT_SETTABLE}
    for stranger in sorted(options.keys() - defaults.keys()):
        lacking, known = OWN_FLAGS.get(stranger, f"parameter {stranger}"), sorted(defaults.keys() - OWN_FLAGS.keys())
        raise Refusal(f"{method.title} has no {lacking}. Its parameters are: {', '.join(known)}.")
    if dimensions == AUTO and "n_maps" in defaults:
        raise Refusal("--dimensions auto is for one map. With several, give a number; --maps can be auto.")
    complete = defaults | ({"random_state": seed} if "random_state" in defaults else {}) | options
    # The report must be JSON.
    return method, {key: value.item() if isinstance(value, np.generic) else value for key, value in complete.items()}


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


def _can_have_intervals(method: Method, answers: Answers) -> bool:
    """Without taking much longer than the researcher expects."""
    is_quick = method.family == "maps" and not method.reads_annotators and len(answers) <= MAX_ANSWERS_FOR_INTERVALS
    return is_quick and answers.select(method.find_usable(answers)).count_queries() >= MIN_QUERIES_FOR_REGIONS


def _check_needs(method: Method, answers: Answers, regions: bool) -> None:
    source = answers.source.name if answers.source else "the study"
    if not answers.is_decided.any():
        raise Refusal(f"Every row of {source} is a tie, at confidence 0.5.")
    if method.needs_confidence and not answers.has_confidence:
        others = [other.name for other in METHODS.values() if not other.needs_confidence]
        raise Refusal(
            f"{method.title} needs to know how sure each answer was, and {source} gives no confidence. "
            f"Use --method {', '.join(others[:-1])} or {others[-1]}."
        )
    if method.max_items and len(answers.drop_unseen_items().items) > method.max_items:
        raise Refusal(f"{method.title} takes at most {method.max_items:,} items. Fit a map instead.")
    if regions and (n_queries := answers.count_queries()) < MIN_QUERIES_FOR_REGIONS:
        raise Refusal(f"--regions needs answers to {MIN_QUERIES_FOR_REGIONS} different queries, not {n_queries}.")


def _fit(
    method: Method,
    given: Answers,
    parameters: dict[str, Any],
    seed: int,
    regions: bool,
    facts: dict[str, Any],
    report: Report,
) -> Result:
    costs = [8 * (AUTO in parameters.values()), 1, 1, 0.3 * bool(given.features), 40 * regions]
    choosing, fitting, testing, assessing, resampling = divide_progress(report, costs)
    answers = given.standardise()
    sizes, choices = choose_sizes(answers, parameters, seed, choosing)
    parameters = parameters | sizes
    usable = answers.select(method.find_usable(answers)).drop_unseen_items()
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        model = method.fit(usable, parameters, fitting)
    held_out = score_held_out(method, answers, parameters, seed, testing)
    is_usable = method.find_usable(given)
    fitted = Fit(given.select(is_usable).drop_unseen_items(), model, method.extract_arrays(model, usable), usable.items)
    extras = {}
    if regions:
        estimate = estimate_regions(method, usable, fitted.arrays["maps"][0], parameters, seed, resampling)
        fitted.arrays["regions"], extras["regions"] = estimate.covariances, estimate.describe()
    if given.features:
        fitted = place_unjudged(fitted, given.features)
        extras["features"] = assess_features(method, fitted, answers, parameters, seed, assessing)

    cautions = [str(warning.message) for warning in caught if warning.category is UserWarning]
    if method.reads_annotators and given.annotators is None:
        cautions.append("The file has no annotator column, so all rows count as one person's.")
    for caution in cautions:
        warnings.warn(caution, stacklevel=3)
    return Result(
        method,
        fitted,
        {"version": version("tercet"), "method": method.name, "seed": seed, "parameters": parameters}
        | facts
        | _describe_answers(method, given, fitted, is_usable, cautions)
        | {"held_out": held_out, "choices": choices}
        | method.summarise(fitted)
        | extras,
    )


def _describe_answers(
    method: Method, given: Answers, fitted: Fit, is_usable: np.ndarray, cautions: list[str]
) -> dict[str, Any]:
    not_fitted, source = {}, given.source
    if source and given.lines is not None and not is_usable.all():
        reason = "has no confidence" if method.needs_confidence else "is a tie"
        not_fitted[reason] = source.name_lines(given.lines[~is_usable].tolist())
    return {
        "n_triplets": len(given),
        "n_judgements": given.total_judgements,
        **(source.describe() if source else {}),
        "conditions": list(given.condition_names),
        "n_fitted": len(fitted.answers),
        "not_fitted": not_fitted,
        "unseen_items": sorted(set(given.items.tolist()) - set(fitted.items.tolist())),
        "warnings": [*(source.warnings if source else []), *cautions],
    }
