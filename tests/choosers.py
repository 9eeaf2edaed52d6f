"""Simulated people for choice and odd one out. They see the items on a line, in the order of their ids."""

import random

import pytest

from tests.people import Volunteer

each_task = pytest.mark.parametrize("task", ["choice", "odd_one_out"])


def list_options(trial):
    """The ids that can be picked, by place."""
    if "items" in trial:
        return {place: item["id"] for place, item in zip(("left", "middle", "right"), trial["items"], strict=True)}
    return {place: trial[place]["id"] for place in ("left", "right")}


def list_shown(trial):
    return [*([trial["target"]["id"]] if "target" in trial else []), *list_options(trial).values()]


def judge(trial, locate=float):
    options = list_options(trial)
    if "instruction" in trial:
        return options[trial["instruction"]]
    if "target" in trial:
        return min(options.values(), key=lambda pk: (abs(locate(pk) - locate(trial["target"]["id"])), pk))
    return max(options.values(), key=lambda pk: (sum(abs(locate(pk) - locate(x)) for x in options.values()), pk))


def err(trial):
    return next(pk for pk in list_options(trial).values() if pk != judge(trial))


def guess(trial):
    return random.choice(list(list_options(trial).values()))


def choose(trial, pick=judge):
    return {"trial": trial["id"], "choice": pick(trial), "response_ms": 1200}


class Chooser(Volunteer):
    def answer(self, pick=judge):
        return self.send(choose(self.trials[0], pick))

    def finish(self, pick=judge):
        self.seen = []
        while self.trials:
            self.seen += self.trials
            assert self.send(*(choose(trial, pick) for trial in self.trials)).json()["rejected"] == []
        return self
