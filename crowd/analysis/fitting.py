"""The runs that fit maps or distances: `tercet.fit` on a study's answers, and what the pages show of it."""

import warnings
from math import comb
from typing import Any

import numpy as np

import embedding
import tercet
from crowd.analysis.outcomes import Outcome
from crowd.errors import Refusal
from crowd.models import Run
from tercet.answers import Answers
from tercet.methods import METHODS, Method
from tercet.progress import Report
from tercet.results import unpack_result
from tercet.tasks import SLIDER

KEPT_FACTS = ("held_out", "n_groups", "n_known_pairs", "features", "sparse", "personal", "regions", "n_used_dimensions")
N_EXAMPLES = 8
N_PREFERENCES_SHOWN = 120


def fit_snapshot(run: Run, snapshot: Answers, report: Report) -> Outcome:
    method = METHODS[run.method]
    data = select_usable(run, method, snapshot)
    others = method.translate_settings(run.parameters)
    sizes = {"dimensions": others.pop("n_components", None), "maps": others.pop("n_maps", None)}
    # What the fit warns of is in the summary.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        result = tercet.fit(snapshot, run.method, **sizes, seed=run.seed, parameters=others, callback=report)
    fit, facts = unpack_result(result)
    outcome = Outcome(summarise_data(snapshot, data), {"items": fit.items} | fit.arrays)
    outcome.summary |= {name: facts[name] for name in KEPT_FACTS if name in facts}
    if "distances" in fit.arrays:
        outcome.summary["n_pairs"] = comb(len(snapshot.items), 2)
    if n_maps := facts["parameters"].get("n_maps"):
        outcome.summary |= {"n_maps": n_maps, "evidence": facts["choices"].get("n_maps")}
    if "consistency" in fit.arrays:
        outcome.summary |= _describe_several_maps(data, fit.arrays) | _describe_preferences(run, data, fit.arrays)
    return outcome


def select_usable(run: Run, method: Method, snapshot: Answers) -> Answers:
    """Items in no usable triplet get no position, unless their features give them one."""
    data = snapshot.select(method.find_usable(snapshot)).drop_unseen_items()
    to_place = data if run.study.is_imported or run.uses_features else snapshot
    n_decided, needed = int(data.is_decided.sum()), max(3, len(to_place.items if len(data) else snapshot.items))
    if n_decided < needed:
        raise Refusal(
            f"There are too few answers for a map. It needs at least {needed:,} {data.task.noun}s that favour one "
            f"option, one for each item, and there {'is' if n_decided == 1 else 'are'} {n_decided:,} so far."
        )
    if run.parameters.get("dimensions", 1) > len(data.items) and not method.drops_dimensions:
        raise Refusal(f"Only {len(data.items)} items have answers, too few for this number of dimensions.")
    return data


def summarise_data(snapshot: Answers, data: Answers) -> dict[str, Any]:
    return {
        "n_items": len(data.items),
        "n_unseen_items": len(snapshot.items) - len(data.items),
        "n_triplets": len(data.rows),
        "n_answers": data.total_answers,
        "n_judgements": data.total_judgements,
    }


def _describe_several_maps(data: Answers, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    maps, consistency, multiview = arrays["maps"], arrays["consistency"], embedding.multiview
    ranked = [{"item": int(data.items[index]), "consistency": consistency[index]} for index in consistency.argsort()]
    n_shown = min(N_EXAMPLES, len(ranked) // 2)
    # As triplets, whatever the task.
    queries = np.unique(SLIDER.list_queries(data.to_triplets().rows), axis=0)
    labels, margins = multiview.query_difficulty(maps, queries), np.log(multiview.satisfiability_ratios(maps, queries))
    # A query is as hard as the weaker of its two opposite verdicts is strong.
    hardest = np.argsort(-np.minimum(margins.max(axis=1), -margins.min(axis=1)))[
        : min(N_EXAMPLES, (labels == "hard").sum())
    ]
    return {
        "most_ambiguous": ranked[:n_shown],
        "least_ambiguous": ranked[::-1][:n_shown],
        "difficulty": {label: int((labels == label).sum()) for label in ("easy", "hard", "ambiguous")},
        "hardest": [
            {
                "items": data.items[queries[row]].tolist(),
                "maps": [int(margins[row].argmax()) + 1, int(margins[row].argmin()) + 1],
            }
            for row in hardest
        ],
    }


def _describe_preferences(run: Run, data: Answers, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    assert data.annotators is not None
    ids, n_answers = np.unique(data.annotators, return_counts=True)
    shares = arrays["preferences"]
    known = np.flatnonzero(~np.isnan(shares[:, 0]))
    shown = known[np.argsort(-n_answers[known], kind="stable")[:N_PREFERENCES_SHOWN]]
    people = run.study.annotators.in_bulk(ids[shown].tolist())
    return {
        "n_annotators": len(ids),
        "preferences": [
            {"annotator": people[ids[index]].pseudonym, "shares": shares[index].tolist()}
            for index in shown[np.argsort(-shares[shown, 0], kind="stable")]
        ],
    }
