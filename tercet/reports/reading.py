"""How the answers were read, for report.json and in the command's first lines."""

import msgspec
import numpy as np

from tercet.answers import Answers
from tercet.tasks import TASKS
from tercet.wording import count

LINES_SHOWN = 10

# By the reason, which finishes the sentence "The row ...". With several tables, a line is like "p2.csv:17".
Lines = dict[str, list[int | str]]


class Reading(msgspec.Struct, frozen=True, kw_only=True):
    task: str
    n_items: int
    # A row of votes is one row here, though it gives an answer for each side.
    n_triplets: int
    n_judgements: int
    conditions: list[str]
    sessions: list[str] = []
    source: str = "the answers"
    # The heading of each role's column.
    columns: dict[str, str] = {}
    # The flags that repeat this reading.
    options: str = ""
    n_left_out: int = 0
    left_out: Lines = {}
    # The further rows and items that the analysis could not use.
    not_fitted: Lines = {}
    unseen_items: list[str] = []
    notes: list[str] = []
    warnings: list[str] = []

    def summarise(self, *, is_pooled: bool = True) -> list[str]:
        columns = ", ".join(role if role == title else f"{role} = {title}" for role, title in self.columns.items())
        rows = count(self.n_triplets, TASKS[self.task].noun)
        lines = [f"Read {rows} on {self.n_items:,} items from {self.source} ({columns})."]
        if self.n_judgements != self.n_triplets:
            lines.append(f"By their weights, they stand for {self.n_judgements:,} judgements.")
        if is_pooled and len(self.conditions) > 1:
            lines.append(f"The answers from {len(self.conditions):,} conditions were pooled.")
        if is_pooled and len(self.sessions) > 1:
            lines.append(
                f"The answers from {len(self.sessions):,} sessions were pooled. --by session keeps them apart."
            )
        lines += [describe_left_out(reason, numbers) for reason, numbers in (self.left_out | self.not_fitted).items()]
        if self.unseen_items:
            lines.append(f"Only in rows left out, so without a position: {', '.join(self.unseen_items[:LINES_SHOWN])}")
        lines += [f"Note: {note}" for note in self.notes]
        return lines + [f"Warning: {warning}" for warning in self.warnings]


def describe_reading(answers: Answers) -> Reading:
    reading = Reading(
        task=answers.task.name,
        n_items=len(answers.items),
        n_triplets=len(answers),
        n_judgements=answers.total_judgements,
        conditions=list(answers.condition_names),
        sessions=[name for name in _list_sessions(answers) if name],
    )
    source = answers.source
    if source is None:
        return reading
    return msgspec.structs.replace(
        reading,
        n_triplets=source.n_usable_rows,
        source=source.name,
        columns=source.columns,
        options=source.options.to_flags(),
        n_left_out=sum(len(lines) for lines in source.left_out.values()),
        left_out={reason: source.name_lines(lines) for reason, lines in source.left_out.items()},
        notes=source.notes,
        warnings=source.warnings,
    )


def _list_sessions(answers: Answers) -> list[str]:
    return [] if answers.sessions is None else [answers.session_names[at] for at in np.unique(answers.sessions)]


def name_unusable_lines(answers: Answers, is_usable: np.ndarray, reason: str) -> Lines:
    if answers.source is None or answers.lines is None or is_usable.all():
        return {}
    return {reason: answers.source.name_lines(answers.lines[~is_usable].tolist())}


def describe_left_out(reason: str, lines: list[int | str]) -> str:
    if len(lines) == 1:
        return f"Left out 1 row, which {reason}: line {lines[0]}"
    shown = ", ".join(str(line) for line in lines[:LINES_SHOWN])
    more = ", ..." if len(lines) > LINES_SHOWN else ""
    return f"Left out {len(lines):,} rows, each of which {reason}: lines {shown}{more}"
