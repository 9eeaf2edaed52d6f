"""The findings of a finished run. Those about labels are made when asked for, since labels may change at any time."""

from collections.abc import Sequence

from crowd.analysis.layouts import load_weights, view_maps
from crowd.analysis.outcomes import load_arrays
from crowd.analysis.parameters import name_map_method
from crowd.errors import WrongState
from crowd.models import Run, Study
from crowd.models.annotators import make_pseudonym
from crowd.studies.items import arrange_labels
from tercet.comparing.parts import Part, interpret_map, list_parts
from tercet.item_features import WITH_FEATURES
from tercet.reports.findings import Finding
from tercet.reports.individuals import describe_weights
from tercet.reports.labels import LabelledMap


def list_run_parts(run: Run, annotator: int | None = None) -> list[Part]:
    """Those that the run itself found. `annotator` is the number of someone to mark."""
    if run.is_comparison:
        arrays, names = load_arrays(run, "items"), dict(run.study.items.values_list("id", "name"))
        return list(list_parts(run.summary, arrays, [names[key] for key in arrays["items"].tolist()]))
    if "personal" not in run.summary:
        return []
    numbers, weights = load_weights(run)
    picked = numbers.index(annotator) if annotator in numbers else None
    return [Part("Individuals", [], [describe_weights(weights, [*map(make_pseudonym, numbers)], picked)], [])]


def interpret_run(run: Run) -> Part:
    view, name = view_maps(run), run.summary.get("map_method", run.method_title)
    title = f"{name.removesuffix(' map')} map" + f" {WITH_FEATURES}" * run.uses_features
    names = [item.name for item in view.items]
    labels = arrange_labels(view.items)
    return interpret_map(LabelledMap(title, names, view.maps[0], labels, view.regions, view.predicted))


def list_all_parts(run: Run, annotator: int | None = None) -> list[Part]:
    if run.status != Run.Status.DONE:
        raise WrongState(f"This run has no result: its status is {run.status}.")
    return [*list_run_parts(run, annotator), *([interpret_run(run)] if run.has_one_map else [])]


def find_finding(run: Run, name: str, annotator: int | None = None) -> tuple[Finding, Part]:
    found = {finding.name: (finding, part) for part in list_all_parts(run, annotator) for finding in part.findings}
    if name not in found:
        raise WrongState(f"This run has no finding “{name}”. It has: {', '.join(found) or 'none'}.")
    return found[name]


def choose_map(runs: Sequence[Run]) -> Run | None:
    """The one whose axes are interpreted unless the researcher picks another."""
    mapped = [run for run in runs if run.has_one_map]
    return max(mapped, key=lambda run: (run.method == name_map_method(run.study), run.pk), default=None)


def has_labels(study: Study) -> bool:
    return study.items.exclude(labels={}).exists()
