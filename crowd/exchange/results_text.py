"""What the methods paragraph says of each analysis."""

from collections.abc import Iterator
from typing import Any

from crowd.exchange.citations import MULTIVIEW_PAPER, SLIDER_PAPER, TSTE_PAPER
from crowd.models import Run
from tercet.statistics.sizes import is_conclusive
from tercet.wording import count

METHOD_NAMES = {
    "tspte": f"t-SPTE ({SLIDER_PAPER})",
    "tste": f"t-STE ({TSTE_PAPER})",
    "mvte": f"t-MVTE ({MULTIVIEW_PAPER})",
    "mixture": "a mixture of maps with preferences for each annotator",
}


def describe_run(run: Run) -> Iterator[str]:
    if run.method == Run.Method.TRUST:
        yield from _describe_trust(run)
    elif run.method != Run.Method.ANNOTATORS:
        what = _describe_distances(run) if run.method == Run.Method.DISTANCES else _describe_maps(run)
        if score := run.summary["held_out"]:
            what += f"; a second fit predicted {_describe_score(run, score, 'held-out ')}"
        yield f"{what}."
        if evidence := run.summary.get("evidence"):
            yield _describe_choice(evidence, "number of maps")


def _describe_maps(run: Run) -> str:
    summary = run.summary
    maps = f"{count(summary.get('n_maps', 1), 'map')} in {count(run.parameters['dimensions'], 'dimension')}"
    if run.reads_single_answers:
        rows = count(summary.get("n_judgements", summary["n_triplets"]), run.answers_label.removesuffix("s"))
    else:
        rows = f"the {run.answers_label} to {count(summary['n_triplets'], 'query', 'queries')}"
    return f"We fitted {maps} to {rows} with {_name_method(run.method, run.study.has_confidence)}, seed {run.seed}"


def _name_method(method: str, has_confidence: bool) -> str:
    if method != Run.Method.RELIABILITY:
        return METHOD_NAMES[method]
    if has_confidence:
        return "an ordered logit model of confidence, with a reliability and a boldness for each annotator"
    return "a logit model of the choices, with a reliability for each annotator"


def _describe_distances(run: Run) -> str:
    how = "least squares over all answers" if run.reads_single_answers else "a spanning tree of the medians"
    return (
        f"We estimated the distances of {run.summary['n_known_pairs']:,} of {run.summary['n_pairs']:,} pairs by {how}, "
        f"under the model of confidence as a ratio of distances ({SLIDER_PAPER})"
    )


def _describe_trust(run: Run) -> Iterator[str]:
    summary, method = run.summary, _name_method("tspte" if run.study.has_confidence else "tste", False)
    yield (
        f"In five-fold cross-validation by query, a {run.parameters['dimensions']}-dimensional map fitted with "
        f"{method} predicted {_describe_score(run, summary['held_out'])}; chance is 50%."
    )
    if people := summary["people"]:
        on_shared = summary.get("on_shared_queries")
        yield (
            f"On the {count(people['n_queries'], 'query', 'queries')} that several annotators answered, two of them "
            f"agreed in {people['agreement']:.1%} of cases"
            + (f", and the map predicted {on_shared['accuracy']:.1%}." if on_shared else ".")
        )
    yield _describe_choice(summary["dimensions"], "number of dimensions")


def _describe_score(run: Run, score: dict[str, Any], held_out: str = "") -> str:
    low, high = score["interval"]
    # Version 0.1.0 counted sets of three items, and gave no verdict.
    number = f"{score['n_queries']:,} " if "verdict" in score else ""
    sampled = "annotators and queries" if score.get("samples_annotators") else "queries, for these annotators"
    queries = f"{number}{held_out}{'random ' * run.study.is_adaptive}queries"
    return (
        f"{score['accuracy']:.1%} of the {run.answers_label} to {queries}, "
        f"ties aside (95% interval over {sampled}: {low:.1%} to {high:.1%})"
    )


def _describe_choice(choice: dict[str, Any], size: str) -> str:
    if not is_conclusive(choice):
        return f"The answers were not enough to choose the {size} by held-out likelihood."
    sample = f" on a random sample of {choice['n_sampled']:,} answers" if choice.get("n_sampled") else ""
    return (
        f"Held-out likelihood{sample} favoured {choice['best']} as the {size}, among 1 to {choice['candidates'][-1]}."
    )
