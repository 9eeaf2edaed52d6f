"""Sentences for a paper's methods section. The site's paragraph and a fit's report share them."""

from collections.abc import Mapping
from typing import Any

from tercet.answers import Answers
from tercet.item_features import name_origin
from tercet.methods import METHODS, SETTINGS, Method
from tercet.methods.base import FitDescription
from tercet.statistics.sizes import is_conclusive
from tercet.wording import count, spell_chance


def write_methods_text(method: Method, fitted: Answers, report: Mapping[str, Any]) -> str:
    task, parameters = fitted.task, report["parameters"]
    # Weights count judgements only if none of all that were read is a fraction.
    n_fitted = len(fitted) if report["n_judgements"] == report["n_triplets"] else fitted.total_judgements
    answers = f"{count(n_fitted, task.noun)} on {count(len(fitted.items), 'item')}"
    sentences = [
        method.describe(FitDescription(answers, fitted.has_confidence, parameters, report["seed"], report)) + "."
    ]
    described = {"random_state", *(setting.parameter for setting in method.settings)}
    defaults = method.list_parameters()
    if own := [
        f"{name} = {value}" for name, value in parameters.items() if name not in described and value != defaults[name]
    ]:
        sentences.append(f"We set {', '.join(own)}.")
    if n_left_out := report["n_judgements"] - n_fitted:
        without_confidence = f"{count(n_left_out, 'answer')} without a confidence"
        left_out = without_confidence if method.needs_confidence else count(n_left_out, "tied answer")
        sentences.append(f"The fit left out {left_out}.")
    if len(conditions := report.get("conditions", [])) > 1:
        sentences.append(f"The answers from {len(conditions)} conditions were fitted together.")
    if method.reads_annotators and fitted.annotators is None:
        sentences.append("The answers named no annotators, so all counted as one person's.")
    sentences.append(method.describe_conversion(task))
    if features := report.get("features"):
        sentences.append(describe_features(features))
    if score := report["held_out"]:
        queries = "held-out queries" if fitted.is_random is None else "held-out random queries"
        predicted = describe_score(score, "answers", queries, may_tie=fitted.has_confidence)
        sentences.append(f"A second fit predicted {predicted}; chance is {spell_chance(task.chance)}.")
    for setting in SETTINGS.values():
        if evidence := report["choices"].get(setting.parameter):
            sentences.append(describe_choice(evidence, f"number of {setting.name}"))
    return add_references(" ".join([*filter(None, sentences), f"We used Tercet {report['version']}."]))


def add_references(text: str) -> str:
    papers = {method.paper for method in METHODS.values() if method.paper and method.paper.citation in text}
    return "\n\n".join([text, *sorted((paper.reference for paper in papers), key=str.casefold)])


def describe_score(score: Mapping[str, Any], answers: str, queries: str, *, may_tie: bool = True) -> str:
    low, high = score["interval"]
    # Version 0.1.0 counted sets of three items, and gave no verdict.
    number = f"{score['n_queries']:,} " if "verdict" in score else ""
    sampled = "annotators and queries" if score.get("samples_annotators") else "queries, for these annotators"
    return (
        f"{score['accuracy']:.1%} of the {answers} to {number}{queries}{', ties aside' * may_tie} "
        f"(95% interval over {sampled}: {low:.1%} to {high:.1%})"
    )


def describe_features(features: Mapping[str, Any]) -> str:
    share, origin = features["prior"]["feature_share"], name_origin(features)
    text = (
        f"For each item, {count(features['n_features'], 'standardised feature')} from {origin} served as a "
        "Gaussian-process prior on its coordinates, with a linear kernel"
    )
    if "penalty" in features["prior"]:
        penalty = features["prior"]["penalty"]
        text += f"; cross-validation chose its share of the variance, {share}, and the penalty, {penalty:.3g}."
    else:
        text += f" and {share} of the variance." if share else "; it was given no weight."
    if features["n_predicted"]:
        text += f" We placed {count(features['n_predicted'], 'unjudged item')} by ridge regression on the features."
    if score := features["new_items"]:
        low, high = score["interval"]
        text += (
            f" In cross-validation over items, such places predicted {score['accuracy']:.1%} of the answers "
            f"on held-out items (95% interval: {low:.1%} to {high:.1%})."
        )
    return text


def describe_choice(choice: dict[str, Any], size: str) -> str:
    if not is_conclusive(choice):
        return f"The answers were not enough to choose the {size} by held-out likelihood."
    sample = f" on a random sample of {choice['n_sampled']:,} answers" if choice.get("n_sampled") else ""
    if finding := choice.get("finding"):
        return (
            f"We compared 1 to {choice['candidates'][-1]} maps by held-out likelihood{sample}. A further map counted "
            f"only if it beat fewer maps with more dimensions. {finding}"
        )
    return (
        f"Held-out likelihood{sample} favoured {choice['best']} as the {size}, among 1 to {choice['candidates'][-1]}."
    )
