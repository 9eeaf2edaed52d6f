"""The answers to a study's further questions, each in a line. They read a result's facts, and none of its arrays."""

from collections.abc import Sequence
from typing import Any

from tercet.analyses.groups import GroupFacts
from tercet.reports.forecast import spell_gain
from tercet.reports.groups import GroupsReport, explain_no_test
from tercet.reports.models import ModelsReport
from tercet.reports.several_maps import SeveralMapsReport
from tercet.reports.single_maps import SingleMapReport
from tercet.reports.statements import Statement
from tercet.reports.trust import TrustReport
from tercet.wording import count, join_words, list_some, spell_p_value

SIGNIFICANCE = 0.05
N_GROUPINGS_NAMED = 3
TOO_FEW = Statement("", "There are too few answers to tell.")
TOO_EARLY = "It is too early to tell."
UNPAIRED = Statement("", "The maps with and without confidence have not been fitted to the same answers and settings.")
MORE_ANSWERS = {"rising": "More answers would improve it.", "flat": "More answers would add little."}


def answer_trust(report: TrustReport) -> Statement:
    if report.judgement == "too_early":
        return Statement(TOO_EARLY, "Testing the map takes answers to more queries.")
    if report.judgement == "chance":
        return Statement("No.", "These answers are no better than chance, and more of the same would not help.")
    if report.judgement == "no_map":
        return Statement("No.", "Annotators agree with each other, but this map does not predict them.")
    more = MORE_ANSWERS.get(report.result.gain.verdict, "It is not clear whether more answers would help.")
    if forecast := report.result.forecast:
        more = f"Twice the answers would likely add {spell_gain(forecast.gain_of_doubling)} of accuracy."
    if report.is_firm:
        # The regions are those of the picture.
        subject = "its first two dimensions are" if report.result.dimensions.best > 2 else "the map is"
        return Statement(f"Yes, {subject} firm.", more)
    return Statement(f"In outline, but single {report.context.noun}s may still move.", more)


def answer_confidence(graded: SingleMapReport[Any], plain: SingleMapReport[Any]) -> Statement:
    """For t-SPTE and t-STE on the same answers. No result keeps its single predictions, so there is no paired test."""
    with_it, without_it = graded.result.held_out, plain.result.held_out
    if not (with_it and without_it):
        return TOO_FEW
    if graded.is_doubtful and plain.is_doubtful:
        return Statement("These answers cannot tell.", "Neither map clearly predicts better than guessing.")
    scores = (
        f"The map predicts {with_it.accuracy:.1%} of unseen {graded.answers} with confidence, "
        f"and {without_it.accuracy:.1%} without."
    )
    if with_it.interval[0] > without_it.interval[1]:
        return Statement("Yes.", scores)
    if without_it.interval[0] > with_it.interval[1]:
        return Statement("No, it harms the map.", scores)
    return Statement("Not clearly.", f"{scores} Their 95% intervals overlap.")


def answer_several_ways(report: SeveralMapsReport) -> Statement:
    result, choice = report.result, report.result.evidence
    if not choice:
        return Statement("Not tested.", f"The last fit was told to make {count(result.n_maps, 'map')}.")
    if not choice.is_conclusive:
        return Statement(TOO_EARLY, "No number of maps clearly predicts better than guessing.")
    if choice.best == 1:
        return Statement("There is no sign of it.", "One map explains the answers as well as several.")
    if not choice.rivals:
        return Statement("Perhaps.", f"{choice.best} maps predict best, but simpler explanations were not tested.")
    at_least = "at least " if choice.best == choice.candidates[-1] else ""
    detail = "One map with more dimensions explains the answers less well."
    if n_needed := choice.rivals.better_dimensions:
        detail += f" Each way needs {n_needed} dimensions, and the maps here have only {result.n_axes}."
    return Statement(f"Yes, in {at_least}{choice.best} ways.", detail)


def answer_groups(reports: Sequence[GroupsReport]) -> Statement:
    """For a comparison by each of several groupings."""
    facts = [report.result.groups for report in reports]
    p_values = {one.by: one.p_value for one in facts if one.p_value is not None and not one.not_tested_because}
    if not p_values:
        return Statement("This cannot be tested.", f"By {facts[0].by}, {explain_no_test(facts[0])}.")
    spelt = {one.by: _spell_grouping(one, p_values[one.by]) for one in facts if one.by in p_values}
    clear = [spelt[by] for by, p_value in p_values.items() if p_value < SIGNIFICANCE]
    others = [text for text in spelt.values() if text not in clear]
    unclear = list_some(others, N_GROUPINGS_NAMED) if others else ""
    if not clear:
        return Statement("There is no clear sign of it.", f"They were compared {unclear}.{_note_noise(facts)}")
    if len(spelt) == 1:
        return Statement(f"Yes, {clear[0]}.", "Noise does not explain the difference.")
    detail = f"There is no clear sign {unclear}. " if others else ""
    detail += f"The p-values do not allow for grouping the answers in {len(spelt)} ways."
    return Statement(f"Yes, {list_some(clear, N_GROUPINGS_NAMED)}.", detail)


def _spell_grouping(facts: GroupFacts, p_value: float) -> str:
    clear = [
        f"“{stratum.name}” ({spell_p_value(stratum.facts.p_value)})"
        for stratum in facts.strata
        if stratum.facts.p_value and stratum.facts.p_value < SIGNIFICANCE
    ]
    if clear:
        return f"by {facts.by} in {list_some(clear, N_GROUPINGS_NAMED)}"
    return f"by {facts.by} ({spell_p_value(p_value)})"


def _note_noise(groupings: Sequence[GroupFacts]) -> str:
    """Practice makes people less noisy, which a researcher could take for a change."""
    parts = [part for whole in groupings for part in [whole, *(stratum.facts for stratum in whole.strata)]]
    noisy = [part.by for part in parts if part.pairing and part.noise and part.noise.p_value < SIGNIFICANCE]
    return f" How noisy people were does differ by {join_words(list(dict.fromkeys(noisy)))}." if noisy else ""


def answer_models(report: ModelsReport) -> Statement:
    result = report.result
    name = max(result.model_names, key=lambda name: result.models[name].accuracy)
    best = result.models[name]
    chance = f"Guessing gets {result.chance:.0%}."
    predicts = f"{name} predicts {best.accuracy:.0%} of the answers."
    others = [other for other in result.model_names if other != name]
    if all(model.interval[0] <= result.chance for model in result.models.values()):
        subject = "No model clearly beats" if others else f"{name} does not clearly beat"
        return Statement(f"{subject} guessing.", f"{predicts} {chance}")
    if not others:
        return Statement(predicts, chance)
    beaten = {pair.models[1] for pair in result.differences if pair.models[0] == name and pair.p_value < SIGNIFICANCE}
    close = [other for other in others if other not in beaten]
    if any(result.models[other].accuracy == best.accuracy for other in others):
        return Statement("No model leads.", f"The best ones each predict {best.accuracy:.0%} of the answers. {chance}")
    if not close:
        lead = f"It clearly leads {others[0] if len(others) == 1 else f'the other {len(others)}'}."
    else:
        lead = f"Its lead over {join_words(close) if len(close) < 3 else f'{len(close)} others'} may be chance."
    return Statement(f"{name} predicts the most answers, {best.accuracy:.0%}.", f"{lead} {chance}")
