"""A fit's report in a few sentences, as the command prints it and a notebook shows it."""

from collections.abc import Iterator
from typing import Any

from tercet.item_features import NO_EVIDENCE, name_origin
from tercet.methods import SETTINGS
from tercet.methods.sparse import REPRODUCED
from tercet.tasks import TASKS
from tercet.wording import count, spell_chance

LINES_SHOWN = 10
VERDICTS = {
    "above_chance": "Chance is {}.",
    "chance": "That is no better than chance, {}, although there are enough queries to do better.",
    "too_early": "It is too early to tell whether that beats chance, {}: more queries are needed.",
}


def summarise(report: dict[str, Any], *, is_public: bool = False) -> Iterator[str]:
    """A public summary does not say how the files were read, since their names may be people's."""
    if not is_public:
        yield from summarise_reading(report)
    elif report.get("n_groups", 1) > 1:
        yield f"The items form {report['n_groups']} groups that were never compared, so their distances mean nothing."
    for setting in SETTINGS.values():
        if evidence := report["choices"].get(setting.parameter):
            yield _explain_choice(setting.write_flag(report["parameters"][setting.parameter]), evidence)
    if score := report["held_out"]:
        low, high = score["interval"]
        people = "" if score["samples_annotators"] else ", for these annotators only"
        yield (
            f"Held-out accuracy: {score['accuracy']:.1%} of the answers to {score['n_queries']:,} queries "
            f"(95% interval{people}: {low:.1%} to {high:.1%}). "
            + VERDICTS[score["verdict"]].format(spell_chance(score["chance"]))
        )
    else:
        kind = "random " if "sampler" in report["columns"] else ""
        yield f"There are too few {kind}queries to hold some out and test the result."
    if found := report.get("sparse"):
        yield summarise_dimensions(found, report["parameters"]["n_components"])
    if features := report.get("features"):
        yield from summarise_features(features)
    if regions := report.get("regions"):
        sampled = "other annotators and queries" if regions["samples_annotators"] else "other queries, not other people"
        yield (
            f"The 95% confidence regions allow for {sampled}. The typical item's standard error is "
            f"{regions['relative_error']:.0%} of the map's radius; under 15% is firm."
        )


def summarise_dimensions(found: dict[str, Any], n_at_start: int) -> str:
    if not found["n_dimensions"]:
        return "The fit kept no dimension: the answers are too few or too noisy for this method."
    text = f"The fit kept {found['n_dimensions']} of {count(n_at_start, 'dimension')}"
    if found["n_starts"] > 1:
        text += (
            f", and {found['n_reproduced']} of them came out again from other random starts (r of {REPRODUCED} or more)"
        )
    return f"{text}." + " It dropped none, so try starting from more." * (found["n_dimensions"] == n_at_start)


def summarise_features(features: dict[str, Any]) -> Iterator[str]:
    yield from (f"Note: {note}" for note in features["notes"])
    used = f"This fit used {count(features['n_features'], 'feature')} per item, from {name_origin(features)}."
    if not features["prior"]["feature_share"]:
        used += " They did not improve its predictions, so the judged items were placed without them."
    elif without := features["held_out_without"]:
        used += f" Without them, the held-out accuracy on the same answers is {without['accuracy']:.1%}."
    yield f"{used} {NO_EVIDENCE}"
    if n_predicted := features["n_predicted"]:
        placed = f"The features alone placed {count(n_predicted, 'item')} that nobody has judged."
        if not (score := features["new_items"]):
            yield f"{placed} There are too few judged items or answers to test how well."
            return
        yield (
            f"{placed} Judged items that were held out and placed in this way gave an accuracy of {_spell(score)} on "
            "queries with at least one such item"
            + (f", and {_spell(score['all_three_new'])} on queries of three" if score["all_three_new"] else "")
            + ". That holds for new items of the same kind."
        )


def _spell(score: dict[str, Any]) -> str:
    return f"{score['accuracy']:.1%} (95% interval: {score['interval'][0]:.1%} to {score['interval'][1]:.1%})"


def summarise_reading(report: dict[str, Any]) -> Iterator[str]:
    columns = ", ".join(role if role == title else f"{role} = {title}" for role, title in report["columns"].items())
    rows = count(report["n_triplets"], TASKS[report["task"]].noun)
    yield f"Read {rows} on {report['n_items']:,} items from {report['source']} ({columns})."
    if report["n_judgements"] != report["n_triplets"]:
        yield f"By their weights, they stand for {report['n_judgements']:,} judgements."
    if len(report.get("conditions", ())) > 1:
        yield f"The answers from {len(report['conditions']):,} conditions were pooled."
    for reason, lines in (report["left_out"] | report.get("not_fitted", {})).items():
        shown = ", ".join(map(str, lines[:LINES_SHOWN])) + (", ..." if len(lines) > LINES_SHOWN else "")
        rows = "1 row, which" if len(lines) == 1 else f"{len(lines):,} rows, each of which"
        yield f"Left out {rows} {reason}: line{'s' * (len(lines) > 1)} {shown}"
    if unseen := report.get("unseen_items"):
        yield f"Only in rows left out, so without a position: {', '.join(unseen[:LINES_SHOWN])}"
    yield from (f"Note: {note}" for note in report.get("notes", []))
    yield from (f"Warning: {warning}" for warning in report["warnings"])


def _explain_choice(chosen: str, evidence: dict[str, Any]) -> str:
    sample = f", on a random sample of {evidence['n_sampled']:,} rows" if evidence["n_sampled"] else ""
    tried = f"1 to {evidence['candidates'][-1]}{sample}"
    if not evidence["is_conclusive"]:
        return f"The answers are too few or too noisy to choose among {tried}. Using {chosen}."
    if finding := evidence.get("finding"):
        return f"Held-out likelihood chose {chosen}, among {tried}. {finding}"
    at_limit = " More may fit better still." if evidence["best"] == evidence["candidates"][-1] else ""
    return f"Held-out likelihood chose {chosen}, among {tried}.{at_limit}"
