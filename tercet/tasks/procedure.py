"""How the site puts a task to annotators."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar


class Response(Protocol):
    """What an annotator answered, in positions among the items as they were shown. Each task has its own type."""

    def to_numbers(self) -> tuple[float, ...]:
        """As it is stored. `Task.read_response` turns them back."""


R = TypeVar("R", bound=Response)


class Control(ABC, Generic[R]):
    """What an annotator answers with. The task page has a template and a script of the same name."""

    name: ClassVar[str]
    # The key of an answer that holds the response.
    field: ClassVar[str]
    # The template in `studies/responses` that draws `tally`, if there is anything to draw.
    chart: ClassVar[str] = "positions"
    # Confidences are multiples of its inverse, if there are any.
    n_steps: ClassVar[int] = 0
    # For its script and its template.
    settings: Mapping[str, Any] = MappingProxyType({})

    @abstractmethod
    def read(self, value: object, items: Sequence[int], options: Sequence[int]) -> R:
        """Take what a client sent about these items, of which those at `options` can be picked, or refuse it."""

    def write(self, response: R, names: Sequence[str]) -> object:
        """The response as a cell of answers.csv, where it is one pick."""
        raise NotImplementedError

    @abstractmethod
    def is_correct(self, response: R, correct: int | None) -> bool:
        """For a calibration query, whose known answer singles out the item at the position `correct`."""

    def is_attentive(self, response: R, correct: int | None) -> bool:
        """For an attention check."""
        return self.is_correct(response, correct)

    @abstractmethod
    def tally(self, counts: Mapping[R, int], options: Mapping[int, str]) -> list[tuple[str, int]]:
        """The label and height of each bar in the overview's chart. `options` has each position's place."""


class Lesson(NamedTuple):
    """A practice trial. Circles hint at no attribute of the study's own images."""

    # The key of the text that explains it.
    text: str
    # The circles' sizes, from 1 to 5.
    circles: tuple[int, ...]
    # The range of responses that pass, or the circle that they must single out. A circle's id is its position.
    lowest: int
    highest: int


@dataclass(frozen=True, kw_only=True)
class Procedure:
    title: str
    # Under its picture, where a researcher chooses a task.
    summary: str
    control: Control[Any]
    # The class that the style sheet arranges the items by: under-target, in-a-row, grid or arena.
    layout: str
    question: str
    instructions: str
    # Words for what only other tasks show. A researcher's own wording should not have them.
    stray_words: tuple[str, ...]
    # The task page's own texts, which a study may reword.
    texts: Mapping[str, str]
    lessons: Sequence[Lesson]
    # For each place, the keys of the keyboard that pick its item. A place with keys is a button.
    keys: Sequence[Sequence[str]]
    # For the methods text, with {n_items} and {question}.
    method: str
    # For the methods text too: how responses were read if each query has one, and if some have several.
    reading: tuple[str, str]
    # A calibration query's items in the API and in forms, in the order of the task's roles.
    known_fields: tuple[str, ...] = ("target", "closer", "farther")
    # Their captions, what to click for each, and what makes a query obvious.
    known_captions: tuple[str, ...]
    known_prompts: tuple[str, ...]
    obvious: str
    # Captions for the items of a query without a known answer, and what a row of a list of such queries holds.
    captions: tuple[str, ...]
    list_hint: str

    # The values that a study can give to each of the task's sizes.
    limits: Mapping[str, range] = field(default_factory=dict)
    # A guess at a trial's length until a pilot has timed it, and at that of a check if it is shorter.
    seconds: float = 5
    check_seconds: float | None = None
    # Settings of a collection whose usual values do not suit it.
    defaults: Mapping[str, int] = field(default_factory=dict)
    # Whether annotators move the items about, which then must be small and stay in sight.
    moves_items: bool = False
