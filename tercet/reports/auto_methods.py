"""The recommended map in four sentences of a methods text. `embedding._bayesian` has the formulas."""

from tercet.analyses.auto import AutoMap
from tercet.methods import auto, tste
from tercet.methods.tspte import SLIDER_PAPER
from tercet.wording import count


def describe_estimation(result: AutoMap, fitted: str, n_supported: int) -> str:
    """`fitted` is such as "2,000 single answers"."""
    sentences = [
        f"We fitted {auto.METHOD.full_name} to {fitted}: {_describe_model(result)}",
        _describe_sampling(result),
        _describe_average(result, n_supported),
        _describe_uncertainty(result),
    ]
    return " ".join(sentences)


def list_abbreviations(result: AutoMap) -> dict[str, str]:
    return {
        f": {_describe_model(result)}": ", as above.",
        f" {_describe_sampling(result)}": "",
        f" {_describe_uncertainty(result)}": "",
    }


def _describe_model(result: AutoMap) -> str:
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


def _describe_average(result: AutoMap, n_supported: int) -> str:
    size = count(result.n_axes, "dimension")
    text = f"The reported map is the one in {size} that best matches the draws' mean dissimilarities"
    if not result.evidence:
        return f"{text}; we chose that number."
    if not n_supported:
        return f"{text}; the answers were not enough to establish any dimension."
    return f"{text}; the aligned draws agreed on {count(n_supported, 'principal axis', 'principal axes')}."


def _describe_uncertainty(result: AutoMap) -> str:
    text = (
        "The 95% regions and intervals come from the same draws, with any answers on the same items weighted down by "
        "their design effect"
    )
    if result.regions.samples_annotators:
        return f"{text}, and were widened by a cluster-robust covariance as far as annotators differed."
    return f"{text}, and hold for these annotators only."
