"""The runs that fit maps or distances: a fit of all the answers, and an honest score from a second fit."""

from typing import Any

import numpy as np

import embedding
from crowd.analysis.methods import AUTO, METHODS, Method, Report, take_part
from crowd.analysis.outcomes import Outcome
from crowd.errors import Refusal
from crowd.models import Run
from tercet.answers import Answers
from tercet.statistics.sizes import choose_sizes

ESTIMATOR_NAMES = {"dimensions": "n_components", "maps": "n_maps", "estimator": "method"}
N_EXAMPLES = 8
N_PREFERENCES_SHOWN = 120


def fit_snapshot(run: Run, snapshot: Answers, report: Report) -> Outcome:
    method = METHODS[run.method]
    data = select_usable(run, method, snapshot)
    parameters = {ESTIMATOR_NAMES[name]: value for name, value in run.parameters.items() if name in ESTIMATOR_NAMES}
    if run.method != Run.Method.DISTANCES:
        parameters["random_state"] = run.seed
    start = 0.8 if AUTO in parameters.values() else 0
    choices = choose_sizes(snapshot.drop_unseen_items(), parameters, run.seed, take_part(report, 0, start))
    held_out = method.score_held_out(snapshot, parameters, run.seed, take_part(report, start, (1 + start) / 2))
    # What the library warns of is in the summary.
    model = method.fit_quietly(data, parameters, take_part(report, (1 + start) / 2, 1))
    outcome = Outcome(summarise_data(snapshot, data) | {"held_out": held_out}, {"items": data.items})
    if run.method == Run.Method.DISTANCES:
        _describe_distances(outcome, model.distances_)
        return outcome
    outcome.summary["n_groups"] = int(model.groups_.max()) + 1
    outcome.arrays["maps"] = model.embeddings_ if "n_maps" in parameters else model.embedding_[None]
    if "n_maps" in parameters:
        outcome.summary |= {"n_maps": parameters["n_maps"], "evidence": choices.get("n_maps")}
    if len(outcome.arrays["maps"]) > 1:
        _describe_several_maps(outcome, data)
        _describe_preferences(outcome, run, data, model)
    return outcome


def select_usable(run: Run, method: Method, snapshot: Answers) -> Answers:
    """Items in no usable triplet get no position."""
    data = snapshot.select(method.find_usable(snapshot)).drop_unseen_items()
    n_decided, needed = int(data.is_decided.sum()), max(3, len(data.items if run.study.is_imported else snapshot.items))
    if n_decided < needed:
        raise Refusal(
            f"There are too few answers for a map. It needs at least {needed:,} triplets that favour one option, "
            f"one for each image, and there {'is' if n_decided == 1 else 'are'} {n_decided:,} so far."
        )
    if run.parameters.get("dimensions", 1) > len(data.items):
        raise Refusal(f"Only {len(data.items)} images have answers, too few for this number of dimensions.")
    return data


def summarise_data(snapshot: Answers, data: Answers) -> dict[str, Any]:
    return {
        "n_items": len(data.items),
        "n_unseen_items": len(snapshot.items) - len(data.items),
        "n_triplets": len(data.rows),
        "n_answers": data.total_answers,
        "n_judgements": data.total_judgements,
    }


def _describe_distances(outcome: Outcome, distances: np.ndarray) -> None:
    from tercet.figures.maps import order_by_clusters

    n_pairs = len(distances) * (len(distances) - 1) // 2
    n_all_items = len(distances) + outcome.summary["n_unseen_items"]
    outcome.summary["n_pairs"] = n_all_items * (n_all_items - 1) // 2
    outcome.summary["n_known_pairs"] = n_pairs - int(np.isnan(distances).sum()) // 2
    outcome.arrays |= {"distances": distances, "order": order_by_clusters(distances)}


def _describe_several_maps(outcome: Outcome, data: Answers) -> None:
    maps, multiview = outcome.arrays["maps"], embedding.multiview
    consistency = multiview.item_consistency(maps)
    ranked = [{"item": int(data.items[index]), "consistency": consistency[index]} for index in consistency.argsort()]
    n_shown = min(N_EXAMPLES, len(ranked) // 2)
    queries = np.unique(np.column_stack([data.rows[:, 0], np.sort(data.rows[:, 1:])]), axis=0)
    labels, margins = multiview.query_difficulty(maps, queries), np.log(multiview.satisfiability_ratios(maps, queries))
    # A query is as hard as the weaker of its two opposite verdicts is strong.
    hardest = np.argsort(-np.minimum(margins.max(axis=1), -margins.min(axis=1)))[
        : min(N_EXAMPLES, (labels == "hard").sum())
    ]
    outcome.arrays["consistency"] = consistency
    outcome.summary |= {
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


def _describe_preferences(outcome: Outcome, run: Run, data: Answers, model: Any) -> None:
    assert data.annotators is not None
    ids, n_answers = np.unique(data.annotators, return_counts=True)
    if run.method == Run.Method.MIXTURE:
        shares = model.preferences_
    else:
        shares = embedding.multiview.annotator_preferences(model.embeddings_, data.rows, data.annotators)
    known = np.flatnonzero(~np.isnan(shares[:, 0]))
    shown = known[np.argsort(-n_answers[known], kind="stable")[:N_PREFERENCES_SHOWN]]
    people = run.study.annotators.in_bulk(ids[shown].tolist())
    outcome.arrays |= {"annotators": ids, "preferences": shares}
    outcome.summary |= {
        "n_annotators": len(ids),
        "preferences": [
            {"annotator": people[ids[index]].pseudonym, "shares": shares[index].tolist()}
            for index in shown[np.argsort(-shares[shown, 0], kind="stable")]
        ],
    }
