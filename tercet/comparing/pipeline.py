"""The one way to a comparison. The site's runs, the command and notebooks all call `compare`."""

from collections.abc import Mapping
from importlib.metadata import version
from os import PathLike
from typing import TYPE_CHECKING, Any

from tercet.answers import Answers
from tercet.comparing.comparison import Comparison
from tercet.comparing.grouping import find_groups, is_by_condition
from tercet.comparing.labelling import read_item_labels
from tercet.comparing.models import compare_models, read_models
from tercet.errors import Refusal
from tercet.fitting import check_conditions, check_request, fit
from tercet.methods.base import Arrays
from tercet.progress import Report, divide_progress
from tercet.reading import read
from tercet.statistics.groups import compare_groups

if TYPE_CHECKING:
    import pandas as pd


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
    callback: Report | None = None,
) -> Comparison:
    """Score models on the answers, test whether groups of people differ, or relate the items' labels to their map.

    Parameters
    ----------
    answers : Answers, DataFrame or path
        What `tercet.read` returns, or what it reads without options.
    models : dict, optional
        From a name to a table of similarities (square, triangular or a list of pairs), or to
        what `tercet.fit` takes as `features`.
    similarity : {"auto", "cosine", "dot", "euclidean", "standardised"} or dict
        How features are compared, for all models or by name. "auto" takes distances for up to 29 columns, and the
        cosine for more. Columns in different units are standardised.
    by : str, dict or Series, optional
        A column of the table that was read, or each annotator's group. Many different numbers are split at the median.
    labels : DataFrame or path, optional
        A table with the items' names, and numbers or categories. They are related to a map in `dimensions`.
    dimensions : int or "auto", optional
    pool : bool
        Take several conditions together. Without it, they can only be compared with each other.
    seed : int
    callback : callable, optional
        As for `tercet.fit`.

    Raises
    ------
    Refusal
        If an argument is wrong, or the answers are too few.
    """
    check_request("tste", dimensions, None, seed, False, {})
    if not models and by is None and labels is None:
        raise Refusal("There is nothing to compare. Give a model (--model), groups (--by) or labels (--labels).")
    if dimensions is not None and labels is None:
        raise Refusal("--dimensions is for the map that --labels are related to.")
    answers = answers if isinstance(answers, Answers) else read(answers)
    costs = [bool(models), 3 * (by is not None), 2 * (labels is not None)]
    reading, grouping, fitting = divide_progress(callback or (lambda _: None), costs)
    # Whatever can be refused quickly comes first.
    groups = None if by is None else find_groups(answers, by)
    only_compares_conditions = is_by_condition(answers, by) and not models and labels is None
    check_conditions(answers, pool or only_compares_conditions)
    table = None if labels is None else read_item_labels(labels, answers.items.tolist())
    item_models = read_models(models or {}, similarity, answers.items.tolist(), reading)

    source, names, arrays, fitted = answers.source, answers.items.tolist(), Arrays(), None
    facts: dict[str, Any] = {"version": version("tercet"), "seed": int(seed), "task": answers.task.name}
    facts |= {"n_items": len(names), "n_triplets": len(answers), "n_judgements": answers.total_judgements}
    facts |= (source.describe() | {"warnings": source.warnings}) if source else {}
    facts |= compare_models(answers, item_models)
    if groups:
        found, arrays = compare_groups(answers, groups.numbers, groups.names, int(seed), grouping)
        facts["groups"] = groups.describe(answers) | found
    if table:
        fitted = fit(answers, answers.usual_method, dimensions=dimensions, pool=True, seed=seed, callback=fitting)
    inputs = [path for one in (source, table, *item_models.values()) if one for path in one.paths]
    return Comparison(facts, arrays, names, inputs, fitted, table)
