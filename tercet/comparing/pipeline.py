"""From the arguments of `tercet.compare` to the analyses that they ask for."""

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from tercet.analyses import FITS
from tercet.analyses.groups import GROUPS
from tercet.analyses.models import MODELS, ModelParameters, find_ceiling
from tercet.answers import Answers
from tercet.catalogue import DEFAULT_METHOD
from tercet.comparing.comparison import Comparison, LabelledFit
from tercet.comparing.grouping import form_groups, is_by_condition, is_by_session
from tercet.comparing.labelling import read_item_labels
from tercet.comparing.models import attach_models, estimate_reading_costs, read_models
from tercet.errors import Refusal
from tercet.fitting import check_conditions, check_request
from tercet.progress import Progress, divide_progress
from tercet.reading import read
from tercet.statistics.costs import estimate_fit_cost

if TYPE_CHECKING:
    import pandas as pd

SECONDS_TO_READ_A_CELL = 1.5e-6
# How many fits of all the answers take as long.
FITS_FOR_GROUPS, FITS_FOR_LABELS = 12, 8


def compare(
    answers: "Answers | pd.DataFrame | str | PathLike[str]",
    models: Mapping[str, Any] | None = None,
    *,
    similarity: str | Mapping[str, str] = "auto",
    by: "str | Mapping[Any, Any] | pd.Series[Any] | None" = None,
    labels: "pd.DataFrame | str | PathLike[str] | None" = None,
    dimensions: int | str | None = None,
    pool: bool = False,
    seed: int = 0,
    callback: Progress | None = None,
) -> Comparison:
    """Score models on the answers, test whether groups of people differ, or relate the items' labels to their map.

    Parameters
    ----------
    answers : Answers, DataFrame or path
        What `tercet.read` returns, or what it reads without options.
    models : dict, optional
        From a name to a table of similarities (square, triangular or a list of pairs), to what `tercet.fit` takes as
        `features`, or to the model's own answers to some of the same queries, in any form that `answers` can have.
    similarity : {"auto", "cosine", "dot", "euclidean", "standardised"} or dict
        How features are compared, for all models or by name. "auto" takes distances for up to 29 columns, and the
        cosine for more. Columns in different units are standardised.
    by : str, dict or Series, optional
        A column of the table that was read, or each annotator's group. Many different numbers are split at the median.
        If the same people are in every group, as with "session", each is compared with themselves. Sessions are
        compared within each condition, and conditions within each session.
    labels : DataFrame or path, optional
        A table with the items' names, and numbers or categories. They are related to the map of `tercet.fit`.
    dimensions : int or "auto", optional
        Of that map. By default, as many as the answers support.
    pool : bool
        Take several conditions together, or several sessions when conditions are compared. Without it, conditions can
        only be compared with each other, or each from session to session.
    seed : int
    callback : callable, optional
        As for `tercet.fit`.

    Raises
    ------
    Refusal
        If an argument is wrong, or the answers are too few.
    """
    map_parameters = check_request(DEFAULT_METHOD, dimensions, None, seed, None, {})
    if not models and by is None and labels is None:
        raise Refusal("There is nothing to compare. Give a model (--model), groups (--by) or labels (--labels).")
    if dimensions is not None and labels is None:
        raise Refusal("--dimensions is for the map that --labels are related to.")
    answers = answers if isinstance(answers, Answers) else read(answers)
    seed, items = int(seed), answers.items.tolist()
    is_by_role = is_by_condition(answers, by) or is_by_session(answers, by)
    keeps_conditions_apart = is_by_role and not models and labels is None
    cost_of_fit = estimate_fit_cost(len(answers) * answers.task.effort, len(items))
    reads_column = isinstance(by, str | int) and not is_by_role
    costs = [
        SECONDS_TO_READ_A_CELL * len(answers) if reads_column else 0,
        sum(estimate_reading_costs(models or {}, len(items))),
        cost_of_fit * (0.5 + len(models or {})),
        0 if by is None else cost_of_fit * FITS_FOR_GROUPS,
        0 if labels is None else cost_of_fit * FITS_FOR_LABELS,
    ]
    dividing, reading, scoring, testing, fitting = divide_progress(callback or (lambda _: None), costs)

    # Whatever can be refused quickly comes first.
    grouping = None if by is None else form_groups(answers, by, dividing, pool=pool)
    check_conditions(answers, pool or keeps_conditions_apart)
    item_labels = None if labels is None else read_item_labels(labels, items)
    item_models = read_models(models or {}, similarity, answers, reading)

    with_models, of_models, of_groups, labelled = attach_models(answers, item_models), None, None, None
    if item_models:
        of_models = MODELS.run(with_models, ModelParameters(), seed, scoring)
    ceiling = of_models.ceiling if of_models else find_ceiling(with_models)
    if grouping:
        of_groups = GROUPS.run(*grouping, seed, testing)
    if item_labels:
        fit = FITS[DEFAULT_METHOD].run(answers, map_parameters, seed, fitting)
        labelled = LabelledFit(fit, answers, item_labels)
    inputs = [path for given in (answers.source, item_labels, *item_models.values()) if given for path in given.paths]
    results = [result for result in (of_models, of_groups) if result]
    return Comparison(answers, seed, results, ceiling, labelled, inputs)
