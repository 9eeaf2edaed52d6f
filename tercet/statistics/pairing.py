"""Whether the same people are in all groups, as in sessions, and who is then compared."""

from dataclasses import replace

import msgspec
import numpy as np

from tercet.answers import Answers, cross


class Pairing(msgspec.Struct, frozen=True):
    # Those who are in every group, and those who are not.
    n_people: int
    n_left_out: int


def keep_paired(answers: Answers) -> tuple[Answers, Pairing | None]:
    """If at least half of the smallest group are in all the others too, keep only those people.

    People who drop out may differ from those who stay, which would look like a change.
    The groups are in `conditions`, numbered from 0.
    """
    assert answers.conditions is not None
    if answers.annotators is None:
        return answers, None
    people = answers.number_people()
    is_present = np.zeros((people.max() + 1, answers.conditions.max() + 1), dtype=bool)
    is_present[people, answers.conditions] = True
    is_complete = is_present.min(axis=1)
    if 2 * is_complete.sum() < is_present.sum(axis=0).min():
        return answers, None
    return answers.select(is_complete[people]), Pairing(int(is_complete.sum()), int((~is_complete).sum()))


def separate_scales(answers: Answers) -> Answers:
    """Count someone who rates as another annotator in each group, since they may use the scale differently there."""
    if not answers.task.scales_by_person or answers.annotators is None or answers.conditions is None:
        return answers
    return replace(answers, annotators=cross(answers.annotators, answers.conditions))
