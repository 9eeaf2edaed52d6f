"""Reading models, and finding the answers that all of them can be scored on."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.features.matching import check_ambiguity, match_names
from tercet.features.models import check_similarity, read_model
from tercet.files.names import order_naturally
from tercet.item_models import AUTO, ItemModel
from tercet.progress import Report, divide_progress
from tercet.statistics.ceiling import estimate_ceiling
from tercet.statistics.models import score_models
from tercet.wording import list_some

MAX_MODELS = 20
MAX_NAME_LENGTH = 60


def read_models(
    sources: Mapping[str, Any], similarity: str | Mapping[str, str], items: Sequence[str], report: Report
) -> dict[str, ItemModel]:
    if not isinstance(sources, Mapping):
        raise Refusal('Give the models by name, such as models={"dino": features}.')
    if len(sources) > MAX_MODELS:
        raise Refusal(f"At most {MAX_MODELS} models can be compared at once.")
    kinds = dict.fromkeys(sources, AUTO) | dict(
        similarity if isinstance(similarity, Mapping) else dict.fromkeys(sources, similarity)
    )
    for name, kind in kinds.items():
        check_similarity(kind)
        if name not in sources:
            raise Refusal(f"A similarity is given for {name!r}, which is not among the models.")
        if not (isinstance(name, str) and 0 < len(name.strip()) <= MAX_NAME_LENGTH):
            raise Refusal(f"A model's name must be a text of 1 to {MAX_NAME_LENGTH} characters.")
    steps = divide_progress(report, [1] * len(sources)) if sources else []
    return {
        name: read_model(sources[name], kinds[name], items, step) for name, step in zip(sources, steps, strict=True)
    }


def find_rows(items: list[str], names: list[str], source: str) -> np.ndarray:
    """Each item's position among a model's names, or -1."""
    rows = np.array([-1 if row is None else row for row in match_names(items, names)])
    check_ambiguity(items, names, rows < 0, source)
    if (rows < 0).all():
        raise Refusal(
            f"No name in {source} matches an item. It has names such as “{names[0]}”, and the answers have names such "
            f"as “{items[0]}”. Each row must start with its item's name."
        )
    return rows


def compare_models(given: Answers, models: Mapping[str, ItemModel]) -> dict[str, Any]:
    """The entries of the report about models, and the ceiling."""
    answers = every = _add_shared_queries(given)
    is_random_only = False
    if answers.is_random is not None and answers.is_random.any():
        answers, is_random_only = answers.select(answers.is_random), True
    answers = answers.drop_unseen_items()
    if not answers.is_decided.any():
        raise Refusal("There is no answer that favours one option.")
    if not models:
        ceiling = estimate_ceiling(answers.select(answers.is_decided))
        return {"models": {}, "ceiling": ceiling and [ceiling.low, ceiling.high]}
    items = answers.items.tolist()
    rows = {name: find_rows(items, model.items.tolist(), model.source or name) for name, model in models.items()}
    is_known = np.min(list(rows.values()), axis=0) >= 0
    test = answers.select(is_known[answers.rows].all(axis=1))
    for name, model in models.items():
        test = test.select(model.has_pairs(rows[name][test.rows]))
    if not test.is_decided.any():
        lacking = "a pair in each" if is_known.all() else list_some(answers.items[~is_known].tolist())
        raise Refusal(f"No answer is on three items that every model has. Some model lacks {lacking}.")
    # Only the items that are scored may decide how features are compared and standardised.
    scored = test.drop_unseen_items()
    places = np.unique(test.rows)
    facts = score_models(scored, {name: model.select(rows[name][places]) for name, model in models.items()})
    for name, model in models.items():
        facts["models"][name] |= {"missing_items": answers.items[rows[name] < 0].tolist(), "notes": list(model.notes)}
    n_in_all, n_random, n_complete, n_decided = (
        part.total_judgements for part in (every, answers, test, test.select(test.is_decided))
    )
    facts["tested"] |= {
        "n_ties": n_complete - n_decided,
        "n_without_items": n_random - n_complete,
        "n_adaptive": n_in_all - n_random,
        "is_random_only": is_random_only,
    }
    return facts | {
        "model_names": list(models),
        "has_annotators": answers.annotators is not None,
        "n_conditions": 1 if answers.conditions is None else len(np.unique(answers.conditions)),
    }


def _add_shared_queries(answers: Answers) -> Answers:
    """No map is fitted to them, but they test a model as well as any, and they give the ceiling."""
    aside = answers.set_aside
    if aside is None or aside.kinds is None or not (aside.kinds == "shared").any():
        return answers
    parts = [answers, aside.select(aside.kinds == "shared")]

    def join(names: list[np.ndarray]) -> tuple[list[str], np.ndarray]:
        distinct, codes = np.unique(np.concatenate(names).astype(object), return_inverse=True)
        order = sorted(range(len(distinct)), key=lambda code: order_naturally(distinct[code]))
        return distinct[order].tolist(), np.argsort(order)[codes]

    def join_named(column: str, names: str) -> np.ndarray | None:
        if any(getattr(part, column) is None for part in parts):
            return None
        return join([np.take(getattr(part, names), getattr(part, column)) for part in parts])[1]

    items, rows = join([part.items[part.rows].ravel() for part in parts])
    is_random = None if answers.is_random is None else np.append(answers.is_random, np.ones(len(parts[1]), dtype=bool))
    return Answers(
        answers.task,
        np.array(items, dtype=object),
        rows.reshape(-1, 3),
        np.concatenate([part.confidence for part in parts]),
        np.concatenate([part.weights for part in parts]),
        annotators=join_named("annotators", "annotator_names"),
        conditions=join_named("conditions", "condition_names"),
        is_random=is_random,
    )
