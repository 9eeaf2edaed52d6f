"""What each column of the archive's tables means, as Frictionless table schemas."""

from collections.abc import Sequence
from string import digits
from typing import Any

from crowd.media import MEDIA
from tercet.tasks import TASKS

FIELDS = {
    **{column: meaning for task in TASKS.values() for column, meaning in task.column_meanings.items()},
    "confidence": ("number", "From 0.5 (a tie) to 1 (sure): 0.5 + |slider| / 10. Empty for a plain choice."),
    "n_answers": ("integer", "The number of ordinary answers behind the row."),
    "weight": ("number", "The number of answers that the row stands for, as given in the imported table."),
    "trial": ("integer", "The trial's number. Of imported answers, only arrangements have one in answers.csv."),
    "screen": ("integer", "Numbers the answers. The triplets that share it come from one, and count as one."),
    "annotator": ("string", "The annotator's pseudonym."),
    "condition": ("string", "The condition's name. settings.json has its question."),
    "session": ("string", "The session's name. A person has the same pseudonym in each."),
    "order": ("string", "The conditions in the order in which the annotator got them, separated by semicolons."),
    "triplet": ("integer", "Numbers the adjacent triplets that one answer gives, from 1. They count as one."),
    "kind": ("string", "ordinary, imported, shared, calibration, attention or repeat. Maps use only the first two."),
    "excluded": ("boolean", "Whether the annotator's answers are left out of the results."),
    "touched": ("boolean", "Whether the slider was touched before confirming."),
    "response_ms": ("integer", "Milliseconds from the display of all its items to the answer."),
    "shown_ms": ("integer", "Milliseconds for which the items were on screen, including any showing before a reload."),
    **{
        f"{column}_plays": ("integer", f"How often the clip in the column {column} was started, loops included.")
        for task in TASKS.values()
        for column in task.shown_columns
    },
    "seconds_since_consent": ("number", "Seconds from the annotator's consent until the server stored the answer."),
    "correct_side": (
        "string",
        "For calibration and attention checks, the place of the correct answer, such as left, option3 or highest.",
    ),
    "simulated": ("boolean", "Whether the annotator is simulated and not a person."),
    "sampler": (
        "string",
        "How the query was chosen: random, adaptive (from earlier answers), fallback (at random, since no adaptive "
        "query was ready), tree or own. Empty for calibration and imported answers. Only answers.csv distinguishes "
        "fallback from random. Test a map on rows that are not adaptive.",
    ),
    "status": ("string", "kept, excluded, or pending (still in calibration)."),
    "reason": ("string", "Why the annotator has that status."),
    "ending": (
        "string",
        "How the session ended; full means that the study was full, or closed before or during the session. "
        "Empty if it has not ended.",
    ),
    "calibration_right": ("integer", "Calibration queries answered correctly."),
    "calibration_wrong": ("integer", "Calibration queries answered incorrectly or at the slider's centre."),
    "attention_right": ("integer", "Attention checks passed."),
    "attention_wrong": ("integer", "Attention checks failed."),
    "consent_version": ("integer", "The consent wording that they accepted, in settings.json."),
    "agreement": ("number", "The share of their decided, non-adaptive answers that other people's map predicts."),
    "median_ms": ("number", "Their median response time in milliseconds."),
    "left_share": ("number", "The share of their decided answers that chose the leftmost option."),
    "end_share": ("number", "The share of their answers at an end of the slider."),
    "centre_share": ("number", "The share of their answers at the centre."),
    "untouched_share": ("number", "The share of their answers with an untouched slider."),
    "repeat_agreement": ("number", "How often two of their own answers to one query chose the same option."),
    "reliability": ("number", "How closely their answers follow the crowd's map, from 0 (guessing) to 1."),
    "boldness": ("number", "How far they move the slider, where 1 is typical of this study."),
    "flags": (
        "string",
        "What the latest annotator check noticed, separated by spaces. The flag different marks consistent answers "
        "that follow another map than the majority's. The flag unclear marks answers that differ from the majority's "
        "and cannot tell that from guessing. Neither is a reason to exclude someone.",
    ),
    "index": ("integer", "The item's number in triplets.npy, from 0."),
    "item": ("string", "The item's name."),
    **{name: ("string", medium.in_archive) for name, medium in MEDIA.items()},
    "map": ("integer", "The map's number, from 1."),
    "predicted": ("boolean", "Whether nobody judged the item, so that only its features placed it."),
    "major_radius": ("number", "The longer radius of the item's 95% confidence ellipse in x1 and x2."),
    "minor_radius": ("number", "The ellipse's shorter radius."),
    "angle": ("number", "The angle from x1 to the ellipse's longer radius, in degrees."),
    "rank": ("integer", "The neighbour's place among the item's nearest, in all dimensions, from 1."),
    "neighbour": ("string", "The neighbour's name."),
    "probability_nearest": ("number", "The probability that no other item is truly nearer than this neighbour."),
    "distance": ("number", "As in distances.csv, where the mean of all pairs is 1."),
    "low": ("number", "The lower end of the distance's 95% interval."),
    "high": ("number", "The upper end of the distance's 95% interval."),
    "dimension": ("string", "The dimension's column in map.csv."),
    "name": ("string", "The name that the researchers gave it."),
    "reproducibility": ("number", "Its highest correlation with a dimension from another random start, on average."),
    "share": ("number", "Its share of the sum of all coordinates."),
}


def describe_table(columns: Sequence[str], other: tuple[str, str] | None = None) -> dict[str, Any]:
    """`other` is the type and meaning of columns whose names vary, such as axes or labels."""
    described = [
        FIELDS.get(name, other) if other else FIELDS.get(name) or FIELDS[f"{name.rstrip(digits)}N"] for name in columns
    ]
    return {
        "fields": [
            {"name": name, "type": kind, "description": text}
            for name, (kind, text) in zip(columns, described, strict=True)
        ]
    }
