"""What the methods paragraph says of each analysis."""

from collections.abc import Iterator
from typing import Any

from crowd.analysis.findings import list_run_parts
from crowd.analysis.left_out import describe_left_out
from crowd.analysis.parameters import name_map_method
from crowd.models import Run
from tercet.comparing.parts import list_methods
from tercet.methods import METHODS, Method
from tercet.methods.base import FitDescription
from tercet.methods_text import describe_choice, describe_features, describe_score
from tercet.wording import count, spell_chance


def describe_run(run: Run) -> Iterator[str]:
    if run.fit_method:
        yield from _describe_fit(run, run.fit_method)
    elif run.method == Run.TRUST:
        yield from _describe_trust(run)
    elif run.is_comparison:
        yield from list_methods(list_run_parts(run))


def _describe_fit(run: Run, method: Method) -> Iterator[str]:
    summary = run.summary
    n_answers = summary.get("n_judgements", summary["n_answers"])
    if run.reads_single_answers:
        answers = count(n_answers, run.answers_label.removesuffix("s"))
    else:
        answers = f"the {run.answers_label} to {count(summary['n_triplets'], 'query', 'queries')}"
        if n_answers != summary["n_triplets"]:
            answers += f" (combined from {count(n_answers, 'answer')})"
    parameters = method.translate_settings(run.settled_parameters)
    what = method.describe(FitDescription(answers, run.study.has_confidence, parameters, run.seed, summary))
    if score := summary["held_out"]:
        what += f"; a second fit predicted {_describe_score(run, score, 'held-out ')}"
    yield f"{what}."
    if left_out := describe_left_out(run):
        yield f"The fit left out {left_out}."
    if run.uses_features:
        yield describe_features(summary["features"])
    if evidence := summary.get("evidence"):
        yield describe_choice(evidence, "number of maps")


def _describe_trust(run: Run) -> Iterator[str]:
    summary, method = run.summary, METHODS[name_map_method(run.study)]
    chance = spell_chance(run.study.task_spec.chance)
    yield (
        f"In five-fold cross-validation by query, a {run.parameters['dimensions']}-dimensional map fitted with "
        f"{method.cited_name} predicted {_describe_score(run, summary['held_out'])}; chance is {chance}."
    )
    if left_out := describe_left_out(run):
        yield f"The cross-validation left out {left_out}."
    if shared := summary.get("shared_queries"):
        predicted = describe_score(shared, "single answers", "shared queries", may_tie=run.study.has_confidence)
        yield (
            f"Fitted without any answer on their items, it predicted {predicted}"
            + (
                f", on which two annotators agreed in {shared['agreement']:.1%} of cases."
                if shared["agreement"]
                else "."
            )
        )
    if people := summary["people"]:
        on_shared = summary.get("on_shared_queries")
        yield (
            f"On the {count(people['n_queries'], 'query', 'queries')} that several annotators answered, two of them "
            f"agreed in {people['agreement']:.1%} of cases"
            + (f", and the map predicted {on_shared['accuracy']:.1%}." if on_shared else ".")
        )
    yield describe_choice(summary["dimensions"], "number of dimensions")


def _describe_score(run: Run, score: dict[str, Any], held_out: str = "") -> str:
    queries = f"{held_out}{'random ' * run.study.has_adaptive_queries}queries"
    return describe_score(
        score, run.answers_label, queries, may_tie=run.study.has_confidence or not run.reads_single_answers
    )
