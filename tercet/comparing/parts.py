"""A comparison's findings, under their headings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from tercet.methods.base import Arrays
from tercet.reports.findings import Finding
from tercet.reports.groups import describe_groups, list_group_cautions
from tercet.reports.labels import LabelledMap
from tercet.reports.models import describe_models, list_model_cautions

MODELS, GROUPS, LABELS = "Models against people", "Groups against each other", "What the axes mean"


class Part:
    """Findings that share their items."""

    def __init__(self, title: str, names: Sequence[str], findings: Iterable[Finding], cautions: Iterable[str]) -> None:
        self.title, self.names, self.findings, self.cautions = title, names, list(findings), list(cautions)


def list_parts(facts: Mapping[str, Any], arrays: Arrays, names: Sequence[str]) -> Iterator[Part]:
    """From what `compare` found, which may have been stored."""
    if facts["models"]:
        pictured = [
            item for model in facts["models"].values() for one in model["disagreements"] for item in one["items"]
        ]
        # An item may be in shared queries alone.
        every = list(dict.fromkeys([*names, *pictured]))
        yield Part(MODELS, every, describe_models(facts, every), list_model_cautions(facts))
    if groups := facts.get("groups"):
        yield Part(GROUPS, names, describe_groups(groups, arrays, names), list_group_cautions(groups))


def interpret_map(labelled: LabelledMap) -> Part:
    return Part(LABELS, labelled.names, labelled.list_findings(), labelled.list_cautions())


def list_methods(parts: Iterable[Part]) -> list[str]:
    return [finding.methods for part in parts for finding in part.findings if finding.methods]
