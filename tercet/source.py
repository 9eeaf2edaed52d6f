"""Where answers came from, and how they were read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Source:
    name: str
    # The heading of each role's column.
    columns: dict[str, str]
    # The files on disk, which a result must not overwrite.
    paths: tuple[Path, ...] = ()
    # The lines left out for each reason, which finishes the sentence "The row ...".
    left_out: dict[str, list[int]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def name_lines(self, lines: Sequence[int]) -> list[int | str]:
        """The lines as a report gives them."""
        return list(lines)

    def describe(self) -> dict[str, object]:
        """The part of report.json that is about the reading."""
        return {
            "source": self.name,
            "columns": self.columns,
            "n_left_out": sum(map(len, self.left_out.values())),
            "left_out": {reason: self.name_lines(lines) for reason, lines in self.left_out.items()},
        }
