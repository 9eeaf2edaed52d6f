"""Which of two options is closer to the target, and how sure are you? Any graded response counts as a slider."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tercet.errors import Refusal
from tercet.tasks import choice
from tercet.tasks.pick import Pick
from tercet.tasks.procedure import Control, Lesson
from tercet.tasks.target import MEANINGS

END = 5
# A finger that aims at the end of the slider may land one step short.
ATTENTIVE_FROM = END - 1


class Slider(Control[Pick]):
    name = field = chart = "slider"
    n_steps = 2 * END

    def read(self, value: Any, items: Sequence[int], options: Sequence[int]) -> Pick:
        if type(value) not in (int, float) or not -END <= value <= END or value % 1:
            raise Refusal(f"slider must be a whole number from {-END} to {END}.")
        left, right = options
        return Pick(right if value > 0 else left, (END + abs(value)) / self.n_steps)

    def write(self, response: Pick, names: Sequence[str]) -> int:
        return locate(response)

    def is_correct(self, response: Pick, correct: int | None) -> bool:
        return response.chosen == correct and locate(response) != 0

    def is_attentive(self, response: Pick, correct: int | None) -> bool:
        return response.chosen == correct and abs(locate(response)) >= ATTENTIVE_FROM

    def tally(self, counts: Mapping[Pick, int], options: Mapping[int, str]) -> list[tuple[str, int]]:
        by_step: Counter[int] = Counter()
        # Imported confidences may lie between the steps.
        for response, n_answers in counts.items():
            by_step[locate(response)] += n_answers
        return [(str(step), by_step[step]) for step in range(-END, END + 1)]


def locate(response: Pick) -> int:
    """The slider's position."""
    steps = round(2 * END * ((response.confidence or 1) - 0.5))
    return steps if response.chosen == 2 else -steps


PROCEDURE = replace(
    choice.PROCEDURE,
    title="Slider",
    summary="Which of two is closer, and how sure are you? Best if in doubt.",
    control=Slider(),
    instructions=(
        "You will see one image on top and two below it. Move the slider towards the lower image that is more like "
        "the one on top.\n\nThe surer you are, the further you move it. If you can't tell, leave it in the middle."
    ),
    stray_words=("odd one",),
    texts={
        "surely_left": "Surely left",
        "cannot_tell": "Can't tell",
        "surely_right": "Surely right",
        "confirm": "Confirm",
        "keyboard": "With a keyboard: the left and right arrow keys move the slider, and Enter confirms.",
        "attention_left": "Attention check: ignore the images and move the slider all the way to the left.",
        "attention_right": "Attention check: ignore the images and move the slider all the way to the right.",
        "practice_clear": "The left circle is clearly closer, so the slider goes far to the left.",
        "practice_slight": "The right circle is only a little closer, so the slider goes part of the way to the right.",
        "practice_tie": "Neither circle is closer, so the slider stays in the middle.",
        "slider": "Which image is closer, and how sure you are",
        "leans_left": "Left, confidence {n} of 5",
        "leans_right": "Right, confidence {n} of 5",
    }
    | choice.SHARED_TEXTS,
    lessons=[
        Lesson("practice_clear", (4, 4, 1), -5, -3),
        Lesson("practice_slight", (3, 2, 4), 1, 4),
        Lesson("practice_tie", (5, 2, 2), 0, 0),
    ],
    keys=((), (), ()),
    method=(
        "Participants saw a target and two options from {n_items} images, under {question} They answered on an "
        "11-step slider that gave both their choice and their confidence, with the centre for “can't tell” "
        "(Mojsilovic and Ukkonen, 2019). The options' sides were random."
    ),
    reading=(
        "Slider positions were read as a confidence from 0.5 to 1.",
        "Each query's signed slider positions were combined by their median, read as a confidence from 0.5 to 1.",
    ),
)
SLIDER = replace(
    choice.CHOICE,
    name="slider",
    response_column="slider",
    column_meanings=MEANINGS
    | {"slider": ("integer", "From -5 (surely left) through 0 (can't tell) to 5 (surely right).")},
    combination="median",
    has_confidence=True,
    procedure=PROCEDURE,
)
