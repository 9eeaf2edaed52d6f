"""What a researcher can say about a file, and how we ask for it."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypedDict

from tercet.catalogue import NUMBERED_ROLES, ROLES
from tercet.errors import Refusal
from tercet.files.cells import spell_value
from tercet.tasks import TASKS


class OptionFields(TypedDict):
    """Options as they are typed into a form or after their flags."""

    task: str
    column: list[str]
    where: list[str]
    scale: str


@dataclass(frozen=True)
class Options:
    task: str = ""
    # Each role's heading, or its position from 1. An empty text says that no column has the role.
    columns: dict[str, str] = field(default_factory=dict)
    # A row is kept if it has one of the values in each of these columns.
    where: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The responses for the places from left to right.
    scale: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.task and self.task not in TASKS:
            raise Refusal(f"There is no task “{self.task}”. The tasks are {', '.join(TASKS)}.")
        if strangers := [role for role in self.columns if not _is_role(role)]:
            roles = ", ".join([*ROLES, *(f"{stem}1" for stem in NUMBERED_ROLES)])
            raise Refusal(f"A column cannot have the role “{strangers[0]}”. The roles are {roles}, and so on.")
        n_different = len({end.casefold() for end in self.scale if end})
        if self.scale and not 2 <= n_different == len(self.scale):
            raise Refusal(
                f"The scale “{':'.join(self.scale)}” needs two or more different responses, from left to right, "
                "such as f:j or 1:6."
            )

    @classmethod
    def parse(
        cls, task: str | None = None, column: Iterable[str] = (), where: Iterable[str] = (), scale: str | None = None
    ) -> Self:
        """Take the options as they are typed on the command line."""
        columns: dict[str, str] = {}
        for role, name in _split_pairs(column, "column", "ROLE=NAME, such as target=ref_img"):
            if columns.setdefault(role.lower(), name) != name:
                raise Refusal(f"The role {role} is given to both “{columns[role.lower()]}” and “{name}”.")
        filters: dict[str, list[str]] = {}
        for name, value in _split_pairs(where, "where", "COLUMN=VALUE, such as stage=main"):
            filters.setdefault(name, []).append(value)
        return cls.from_keywords(task, columns, filters, scale)

    @classmethod
    def from_keywords(
        cls,
        task: str | None,
        columns: Mapping[str, str | int | None] | None,
        where: Mapping[Any, Any] | None,
        scale: str | Sequence[Any] | None,
    ) -> Self:
        ends = scale.split(":") if isinstance(scale, str) and scale.strip() else scale
        return cls(
            (task or "").strip().lower().replace("-", "_"),
            {role: spell_value(name) for role, name in (columns or {}).items()},
            {spell_value(name): _spell_values(values) for name, values in (where or {}).items()},
            () if ends is None or isinstance(ends, str) else _spell_values(ends),
        )

    def add(
        self,
        *,
        task: str = "",
        columns: Mapping[str, str] | None = None,
        where: Mapping[str, tuple[str, ...]] | None = None,
        scale: Sequence[str] = (),
    ) -> Self:
        """`columns` and `where` are merged with those already given."""
        return replace(
            self,
            task=task or self.task,
            columns={**self.columns, **(columns or {})},
            where={**self.where, **(where or {})},
            scale=tuple(scale) or self.scale,
        )

    def to_fields(self) -> OptionFields:
        return {
            "task": self.task,
            "column": [f"{role}={name}" for role, name in self.columns.items()],
            "where": [f"{name}={value}" for name, values in self.where.items() for value in values],
            "scale": ":".join(self.scale),
        }

    def to_flags(self) -> str:
        fields = self.to_fields()
        flags = [
            ("task", fields["task"]),
            *(("column", text) for text in fields["column"]),
            *(("where", text) for text in fields["where"]),
            ("scale", fields["scale"]),
        ]
        return " ".join(_write_flag(name, text) for name, text in flags if text)

    def to_keywords(self) -> str:
        where = {name: values[0] if len(values) == 1 else list(values) for name, values in self.where.items()}
        columns = {
            role: int(name) if name.isdecimal() and name[0] != "0" else name for role, name in self.columns.items()
        }
        keywords = {"task": self.task, "columns": columns, "where": where, "scale": ":".join(self.scale)}
        return ", ".join(f"{name}={value!r}" for name, value in keywords.items() if value)


@dataclass(frozen=True)
class Suggestion:
    meaning: str
    # Complete: those that were given, and the new ones.
    options: Options

    def __str__(self) -> str:
        return f"{self.meaning.removesuffix('.')}: {self.options.to_flags()}"


class AmbiguousReading(Refusal):
    """A file that options could make readable. `cause` names no flags, so a page can show it. `advice` may."""

    def __init__(self, cause: str, suggestions: Sequence[Suggestion] = (), advice: str = "") -> None:
        self.cause, self.suggestions = cause, list(suggestions)
        super().__init__(f"{offer(cause, suggestions)}\n{advice}" if advice else offer(cause, suggestions))


def offer(cause: str, suggestions: Sequence[Suggestion]) -> str:
    """Each suggestion has a line that ends with its flags, so that they are easy to copy."""
    return "\n  ".join([cause, *map(str, suggestions)])


def add_keywords(message: str, suggestions: Sequence[Suggestion]) -> str:
    """Follow each suggestion in a message with its form for `tercet.read`."""
    keywords = {f"  {suggestion}": suggestion.options.to_keywords() for suggestion in suggestions}
    lines = message.split("\n")
    return "\n".join(f"{line}\n    In Python: {keywords[line]}" if line in keywords else line for line in lines)


def _is_role(role: str) -> bool:
    return role in ROLES or bool(re.fullmatch(rf"({'|'.join(NUMBERED_ROLES)})[1-9]\d?", role))


def _write_flag(name: str, text: str) -> str:
    # The command takes a negative number after --scale, and any other dash for a flag.
    is_like_flag = text.startswith("-") and not (name == "scale" and text[1].isdigit())
    separator = "=" if is_like_flag else " "
    return f"--{name}{separator}{shlex.quote(text)}"


def _split_pairs(texts: Iterable[str] | None, option: str, form: str) -> Iterable[tuple[str, str]]:
    for text in filter(str.strip, texts or ()):
        key, sign, value = text.partition("=")
        if not (sign and key.strip()):
            raise Refusal(f"The option “{option}” takes {form}, and not “{text}”.")
        yield key.strip(), value.strip()


def _spell_values(values: Any) -> tuple[str, ...]:
    is_several = isinstance(values, Iterable) and not isinstance(values, str)
    return tuple(map(spell_value, values if is_several else [values]))
