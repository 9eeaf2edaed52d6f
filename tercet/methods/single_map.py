"""The methods that give one map."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tercet.methods.base import Method
from tercet.methods.settings import ANSWERS, DIMENSIONS, Setting


@dataclass(frozen=True, kw_only=True, eq=False)
class MapMethod(Method):
    settings: Mapping[Setting, Any] = field(default_factory=lambda: {DIMENSIONS: 2, ANSWERS: "medians"})

    family = "maps"
    yields = "map"
