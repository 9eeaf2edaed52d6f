"""The recommended map in four sentences of a methods text. `embedding._bayesian` has the formulas."""

from tercet.analyses.auto import AutoMap
from tercet.methods import auto, tste
from tercet.methods.tspte import SLIDER_PAPER
from tercet.tasks import Task
from tercet.wording import count


def describe_estimation(result: AutoMap, task: Task, fitted: str, n_supported: int) -> str:
    """`fitted` is such as "2,000 single answers"."""
    sentences = [
        f"We fitted {auto.name_model(task)} to {fitted}: {_describe_model(result, task)}",
        _describe_sampling(result),
        _describe_average(result, task, n_supported),
        _describe_uncertainty(result, task),
    ]
    return " ".join(sentences)


def list_abbreviations(result: AutoMap, task: Task) -> dict[str, str]:
    return {
        f": {_describe_model(result, task)}": ", as above.",
        f" {_describe_sampling(result)}": "",
        f" {_describe_uncertainty(result, task)}": "",
    }


def _describe_model(result: AutoMap, task: Task) -> str:
    if task.n_values:
        link = " through a kernel of learnt shape" if task.scales_by_person else ""
        guessers = (
            ", and annotators who hardly followed a first map were weighted down" if result.has_annotators else ""
        )
        return f"each value followed the distance of its two items{link}, with logistic noise{guessers}."
    assert tste.METHOD.paper
    parts = [
        "the probability of a choice depended on the items' distances through a kernel of learnt shape, which "
        f"generalises that of t-STE ({tste.METHOD.paper.citation})"
    ]
    if result.has_confidence:
        parts.append(f"confidence followed the model of t-SPTE ({SLIDER_PAPER.citation})")
    if not result.has_annotators:
        parts.append("a learnt share of the answers were guesses")
    elif result.has_confidence:
        parts.append("each annotator had their own rate of guessing and use of the scale")
    else:
        parts.append("each annotator had their own rate of guessing")
    return f"{', '.join(parts[:-1])}, and {parts[-1]}."


def _describe_sampling(result: AutoMap) -> str:
    relevance = f"automatic relevance determination ({auto.RELEVANCE_PAPER.citation})"
    axes = f"in {count(result.dimensions.n_sampled, 'dimension')} whose prior scales were learnt, as in {relevance}"
    sampler = f"underdamped Langevin dynamics ({auto.SAMPLER_PAPER.citation}; seed {result.seed})"
    return f"We drew {result.regions.n_draws} maps from the posterior by {sampler}, {axes}."


def _describe_average(result: AutoMap, task: Task, n_supported: int) -> str:
    size = count(result.n_axes, "dimension")
    text = f"The reported map is the one in {size} that best matches the draws' mean dissimilarities"
    if task.n_values and result.evidence:
        text += ", each moved towards its pair's observed mean as far as cross-validation supported"
    if not result.evidence:
        return f"{text}; we chose that number."
    if not n_supported:
        return f"{text}; the answers were not enough to establish any dimension."
    return f"{text}; the aligned draws agreed on {count(n_supported, 'principal axis', 'principal axes')}."


def _describe_uncertainty(result: AutoMap, task: Task) -> str:
    text = "The 95% regions and intervals come from the same draws"
    if not task.n_values:
        text += ", with any answers on the same items weighted down by their design effect"
    if result.regions.samples_annotators:
        return f"{text}, and were widened by a cluster-robust covariance as far as annotators differed."
    return f"{text}, and hold for these annotators only."
