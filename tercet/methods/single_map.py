"""The methods that give one map."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from tercet.answers import Answers
from tercet.files.result_tables import ResultTable, tabulate_maps
from tercet.item_features import WITH_FEATURES
from tercet.methods.base import Arrays, Fit, FitDescription, Method
from tercet.methods.settings import ANSWERS, DIMENSIONS, Setting
from tercet.wording import count

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot


@dataclass(frozen=True, kw_only=True, eq=False)
class MapMethod(Method):
    settings: Mapping[Setting, Any] = field(default_factory=lambda: {DIMENSIONS: 2, ANSWERS: "medians"})

    family = "maps"
    stem = "map"

    def extract_arrays(self, model: Any, answers: Answers) -> Arrays:
        return {"maps": model.embedding_[None]}

    def summarise(self, fit: Fit) -> dict[str, Any]:
        return {"n_groups": int(fit.model.groups_.max()) + 1} | summarise_kernel(fit)

    def tabulate(self, names: Sequence[str], arrays: Arrays) -> ResultTable:
        return tabulate_maps(names, arrays["maps"], arrays.get("predicted"))

    def plot(self, marks: "Marks", arrays: Arrays) -> "Plot":
        # Matplotlib is slow to load, and a server that only collects never needs it.
        from tercet.figures.maps import plot_maps

        n_maps = len(arrays["maps"])
        titles = [f"{self.title}, map {number + 1}" for number in range(n_maps)] if n_maps > 1 else [self.title]
        if "predicted" in arrays:
            titles, marks = [f"{self.title} {WITH_FEATURES}"], replace(marks, predicted=arrays["predicted"].tolist())
        return plot_maps(marks, arrays["maps"], titles, arrays.get("regions"))

    def describe(self, fit: FitDescription) -> str:
        maps, axes = count(fit.parameters.get("n_maps", 1), "map"), count(fit.parameters["n_components"], "dimension")
        model = self.name_model(fit) + describe_kernel(fit)
        return f"We fitted {maps} in {axes} to {fit.answers} with {model}, seed {fit.seed}"

    def name_model(self, fit: FitDescription) -> str:
        return self.cited_name


def summarise_kernel(fit: Fit) -> dict[str, Any]:
    """t-STE gives up its heavy tails for a line that fits nearly every answer."""
    return {"kernel": "gaussian"} if getattr(fit.model, "is_gaussian_", False) else {}


def describe_kernel(fit: FitDescription) -> str:
    if fit.summary.get("kernel") != "gaussian":
        return ""
    return ", with a Gaussian kernel because it fitted the answers far better than Student's t"
