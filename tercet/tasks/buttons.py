"""Picking an option with one press."""

from collections.abc import Mapping, Sequence

from tercet.errors import Refusal
from tercet.tasks.pick import Pick
from tercet.tasks.procedure import Control


class Buttons(Control[Pick]):
    name = "buttons"
    field = "choice"

    def read(self, value: object, items: Sequence[int], options: Sequence[int]) -> Pick:
        for position in options:
            if type(value) in (int, float) and value == items[position]:
                return Pick(position)
        raise Refusal("choice must be the id of one of the trial's options.")

    def write(self, response: Pick, names: Sequence[str]) -> object:
        return names[response.chosen]

    def is_correct(self, response: Pick, correct: int | None) -> bool:
        return response.chosen == correct

    def tally(self, counts: Mapping[Pick, int], options: Mapping[int, str]) -> list[tuple[str, int]]:
        return [(place, counts.get(Pick(position), 0)) for position, place in options.items()]
