"""Simulated people who rank, select, rate or arrange. They see the items on a line, in the order of their ids."""

import pytest

from tests.people import Volunteer

SIZES = {
    "rank": {"n_options": 4, "n_choices": 2},
    "select": {"n_options": 6, "n_choices": 2},
    "rating": {"n_steps": 5},
    "arrangement": {"n_items_per_trial": 5},
}
each_task = pytest.mark.parametrize("task", SIZES)


def respond(trial, is_careful=True):
    """The fields of an answer. Someone who is not careful does the opposite of what is asked."""
    instruction, sign = trial.get("instruction"), 1 if is_careful else -1
    if "options" in trial:
        ids = [option["id"] for option in trial["options"]]
        aim = ids[int(instruction.removeprefix("option")) - 1] if instruction else trial["target"]["id"]
        return {"choices": sorted(ids, key=lambda pk: sign * abs(pk - aim))[:2]}
    ids = [item["id"] for item in trial["items"]]
    if len(ids) == 2:
        rating = {"lowest": 1, "highest": 5}.get(instruction) or (
            5 if ids[0] == ids[1] else max(1, 3 - abs(ids[0] - ids[1]) // 3)
        )
        return {"rating": rating if is_careful else 5 if rating < 5 else 1}
    if instruction:
        return {"positions": [[sign * (0.5 if instruction == "right" else -0.5), y] for y in (0, 0.1, 0.2)]}
    if not is_careful:
        return {"positions": [[0, 0]] * len(ids)}
    return {"positions": [[round((pk - min(ids)) / (max(ids) - min(ids)) - 0.5, 4), 0.25] for pk in ids]}


class Orderer(Volunteer):
    def finish(self, is_careful=True):
        self.seen = []
        while self.trials:
            self.seen += self.trials
            answers = [
                {"trial": trial["id"], "response_ms": 9_000} | respond(trial, is_careful) for trial in self.trials
            ]
            assert self.send(*answers).json()["rejected"] == []
        return self
