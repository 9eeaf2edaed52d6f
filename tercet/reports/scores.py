"""Accuracies and their intervals in words."""

from tercet.statistics.accuracy import Accuracy
from tercet.wording import spell_chance

VERDICTS = {
    "above_chance": "Chance is {}.",
    "chance": (
        "That is no better than chance, {}, although there are enough queries to do better. "
        "Do not read anything into it."
    ),
    "too_early": "It is too early to tell whether that beats chance, {}. Collect answers to more queries.",
}


def spell_interval(interval: list[float], scope: str = "") -> str:
    low, high = interval
    return f"(95% interval{scope}: {low:.1%} to {high:.1%})"


def spell_score_interval(score: Accuracy) -> str:
    return spell_interval(score.interval, "" if score.samples_annotators else ", for these annotators only")


def state_verdict(score: Accuracy) -> str:
    return VERDICTS[score.verdict].format(spell_chance(score.chance))


def describe_score(score: Accuracy, answers: str, queries: str, *, may_tie: bool) -> str:
    """For the methods text, after "predicted"."""
    ties = ", ties aside" if may_tie else ""
    scope = " over annotators and queries" if score.samples_annotators else " over queries, for these annotators"
    interval = spell_interval(score.interval, scope)
    return f"{score.accuracy:.1%} of the {answers} to {score.n_queries:,} {queries}{ties} {interval}"
