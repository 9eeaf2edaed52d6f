import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, NamedTuple, TypedDict

import numpy as np

from crowd.errors import Refusal
from tercet.files.archives import DAMAGE, NamedFile
from tercet.files.encoded import Encoded, check_size
from tercet.tasks import Task
from tercet.tasks.procedure import Procedure

# The style sheet's --tile.
USUAL_BACKDROP = "#e4e4e4"


class Facts(TypedDict, total=False):
    """What a medium knows of an item, by the field of `Item` that stores it."""

    text: str
    sketch: list[float]
    is_lossless: bool
    seconds: float
    loudness: float | None
    backdrop: str
    is_float: bool
    own_white: float
    shown_white: float


class PracticeItem(TypedDict, total=False):
    """One of a static file, a text or a tone."""

    file: str
    text: str
    hertz: float


@dataclass(frozen=True)
class Prepared:
    """An item that is ready to be stored. The keys of `files` are fields of `Item`."""

    # The same for two uploads that annotators could not tell apart.
    fingerprint: str
    files: Mapping[str, Encoded] = field(default_factory=dict)
    facts: Facts = field(default_factory=lambda: Facts())
    # What the researcher should know about a choice that we made.
    note: str = ""


class Entry(NamedTuple):
    """One item of a file. Preparing it may be refused without costing the file's others."""

    name: str
    prepare: Callable[[], Prepared]


class Wishes(NamedTuple):
    lossless: bool = False
    gifs_as_videos: bool = False
    # The colour behind an item on the task page.
    backdrop: str = USUAL_BACKDROP

    def takes_as_video(self, file: NamedFile) -> bool:
        return self.gifs_as_videos and file.path.lower().endswith(".gif")


class Medium(ABC):
    """The task page has a script of the same name."""

    name: ClassVar[str]
    noun: ClassVar[str]
    # What people do with its items.
    verb: ClassVar[str] = "see"
    ending: ClassVar[re.Pattern[str]]
    # Completes "It is not", and tells the researcher what to bring.
    formats: ClassVar[str]
    # The settings of presentation that it has, beyond those of every study, and the ones that it fixes.
    settings: ClassVar[tuple[str, ...]]
    fixed: ClassVar[Mapping[str, Any]] = {}
    # Whether an item takes time, and must be played through.
    plays: ClassVar[bool] = False
    # Whether an item is a text, and has no file.
    is_written: ClassVar[bool] = False
    # The HTML element that shows a researcher the whole item, where its thumbnail does not.
    viewer: ClassVar[str] = ""
    # The default wording is about images, and its practice about circles. These phrases replace those.
    phrases: ClassVar[Mapping[str, str]] = {}
    # Further texts of the task page, which a study may reword.
    texts: ClassVar[Mapping[str, str]] = {}
    # For the methods text, with the items' {length}.
    method: ClassVar[str] = ""
    # What its column of the archive's items.csv holds.
    in_archive: ClassVar[str] = "The path of the item's file, as annotators got it."
    # The default network for the built-in features, if it has any.
    network: ClassVar[str] = ""

    def recognises(self, file: NamedFile, wishes: Wishes) -> bool:
        return bool(self.ending.search(file.path))

    @abstractmethod
    def list_entries(self, file: NamedFile, wishes: Wishes) -> Iterable[Entry]: ...

    @abstractmethod
    def make_practice_item(self, size: int) -> PracticeItem:
        """What stands for a circle of this size, from 1 to 5."""

    def compute_features(self, network: str, items: Sequence[Any]) -> Iterable[np.ndarray]:
        """A row for each stored item. Only a medium with a `network` is asked."""
        raise NotImplementedError

    def reword(self, text: str) -> str:
        return self._old_phrases.sub(lambda found: self._spellings[found[0]], text) if self.phrases else text

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {**self.phrases, **{old.capitalize(): new.capitalize() for old, new in self.phrases.items()}}

    @cached_property
    def _old_phrases(self) -> re.Pattern[str]:
        return re.compile(rf"\b({'|'.join(self._spellings)})(?=s?\b)")


@cache
def adapt_procedure(task: Task, medium: Medium) -> Procedure:
    def adapt(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: adapt(text) for key, text in value.items()}
        if isinstance(value, tuple):
            return tuple(map(adapt, value))
        return medium.reword(value) if isinstance(value, str) else value

    assert task.procedure
    return replace(task.procedure, **{name: adapt(value) for name, value in vars(task.procedure).items()})


@contextmanager
def unpack(file: NamedFile, most_bytes: int) -> Iterator[Path]:
    """A copy on disk, in a folder of its own, since the file may be in a ZIP."""
    check_size(file.size, most_bytes)
    with TemporaryDirectory(prefix="tercet-item-") as folder:
        with (path := Path(folder, "upload")).open("wb") as copy, file.open() as content:
            try:
                shutil.copyfileobj(content, copy)
            except DAMAGE as error:
                raise Refusal(getattr(error, "strerror", None) or "Its entry in the ZIP is damaged.") from error
        yield path
