"""What can be chosen for a run on the site. The command and Python can also set any parameter of the estimator."""

from collections.abc import Mapping
from dataclasses import dataclass, field

AUTO = "auto"
MAX_DIMENSIONS = 20
MAX_MAPS = 10
MAX_SEED = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Setting:
    name: str
    label: str
    # The estimator's name for it, if it has one.
    parameter: str = ""
    # Each value's label. Without any, the setting is a size: a number, with a flag of its own.
    choices: Mapping[str, str] = field(default_factory=dict)
    # The value with which a study's run reads each query's median instead of the single answers.
    reads_medians: str = ""

    def write_flag(self, value: object) -> str:
        return f"--param {self.parameter}={value}" if self.choices else f"--{self.name} {value}"


DIMENSIONS = Setting("dimensions", "Dimensions", "n_components")
MAPS = Setting("maps", "Maps", "n_maps")
ANSWERS = Setting(
    "answers",
    "Answers",
    choices={"medians": "Each query's median, majority or plurality", "single": "Every single answer"},
    reads_medians="medians",
)
