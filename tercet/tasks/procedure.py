"""How the site puts a task to annotators."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from tercet.errors import Refusal


class Response(NamedTuple):
    # The position, among the items as shown, of the one that was picked. In a tie, the first option.
    chosen: int
    # From 0.5, a tie, to 1. A plain choice has none.
    confidence: float | None = None


class Control(ABC):
    """What an annotator answers with. The task page has a template and a script of the same name."""

    name: ClassVar[str]
    # The key of an answer that holds the response.
    field: ClassVar[str]
    # Confidences are multiples of its inverse, if there are any.
    n_steps: ClassVar[int] = 0

    @abstractmethod
    def read(self, value: Any, items: Sequence[int], options: Sequence[int]) -> Response:
        """Take what a client sent about these items, of which those at `options` can be picked, or refuse it."""

    @abstractmethod
    def write(self, response: Response, names: Sequence[str]) -> object:
        """The response as a cell of answers.csv."""

    def is_correct(self, response: Response, correct: int | None) -> bool:
        """For a calibration query."""
        return response.chosen == correct and response.confidence != 0.5

    def is_attentive(self, response: Response, correct: int | None) -> bool:
        """For an attention check."""
        return self.is_correct(response, correct)


class Buttons(Control):
    """Each option is a button, and one press answers."""

    name = "buttons"
    field = "choice"

    def read(self, value: Any, items: Sequence[int], options: Sequence[int]) -> Response:
        for position in options:
            if type(value) in (int, float) and value == items[position]:
                return Response(position)
        raise Refusal("choice must be the id of one of the trial's options.")

    def write(self, response: Response, names: Sequence[str]) -> object:
        return names[response.chosen]


class Lesson(NamedTuple):
    """A practice trial. Circles hint at no attribute of the study's own images."""

    # The key of the text that explains it.
    text: str
    # The circles' sizes, from 1 to 5.
    circles: tuple[int, int, int]
    # The range of responses that pass. A circle's id is its position.
    lowest: int
    highest: int


@dataclass(frozen=True, kw_only=True)
class Procedure:
    title: str
    # Under its picture, where a researcher chooses a task.
    summary: str
    control: Control
    question: str
    instructions: str
    # The task page's own texts, which a study may reword.
    texts: Mapping[str, str]
    lessons: Sequence[Lesson]
    # For each place, the keys of the keyboard that pick its item. A place with keys is a button.
    keys: Sequence[Sequence[str]] = ((), (), ())
    # For the methods text, with {n_items} and {question}.
    method: str
    # For the methods text too: how responses were read if each query has one, and if some have several.
    reading: tuple[str, str]
    # Captions for a calibration query's items, what to click for each, and what makes a query obvious.
    known_captions: tuple[str, str, str]
    known_prompts: tuple[str, str, str]
    obvious: str
    # Captions for the items of a query without a known answer, and what a row of a list of such queries holds.
    captions: tuple[str, str, str]
    list_hint: str
