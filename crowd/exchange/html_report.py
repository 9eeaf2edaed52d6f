"""A study's newest results as one HTML file."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from crowd.analysis.findings import choose_map, has_labels, interpret_run, list_run_parts
from crowd.analysis.layouts import view_maps
from crowd.analysis.runs import find_current_map, find_latest_runs
from crowd.analysis.withdrawal import uses_withdrawn_answers
from crowd.errors import WrongState
from crowd.exchange.methods_text import write_methods
from crowd.exchange.results_text import describe_run
from crowd.exchange.run_figures import mark_items, mark_names, plot_run
from crowd.models import Run, Study
from crowd.studies.items import arrange_labels
from tercet.comparing.parts import Part
from tercet.item_features import NO_EVIDENCE
from tercet.methods.single_map import MapMethod
from tercet.reports.offline import Section, write_report

OUT_OF_DATE = "Out of date: the answers have changed since this was computed."


def export_report(study: Study) -> list[bytes]:
    runs = [run for run in find_latest_runs(study, status=Run.Status.DONE) if run.method != Run.ANNOTATORS]
    if not any(run.has_one_map for run in runs):
        runs = [*filter(None, map(find_current_map, study.conditions.all())), *runs]
    # Like the archive, it gets passed on.
    if not (runs := [run for run in runs if not uses_withdrawn_answers(run)]):
        raise WrongState("There is no result for a report yet. Run the analyses first.")
    return [write_report(study.title, list(_list_sections(study, runs)), write_methods(study))]


def _list_sections(study: Study, runs: list[Run]) -> Iterator[Section]:
    for _, group in groupby(runs, lambda run: run.condition_id):
        of_condition = list(group)
        for run in of_condition:
            yield _show_part(run, list_run_parts(run)[0]) if run.is_comparison else _show_fit(run)
        if (mapped := choose_map(of_condition)) and has_labels(study):
            yield _show_part(mapped, interpret_run(mapped))


def _show_part(run: Run, part: Part) -> Section:
    title = run.full_title if run.is_comparison else f"{part.title}: {run.full_title}"
    sentences = [*[OUT_OF_DATE] * run.is_out_of_date, *part.cautions]
    return Section(title, mark_names(run.study, part.names), sentences, findings=part.findings)


def _show_fit(run: Run) -> Section:
    sentences = [*[OUT_OF_DATE] * run.is_out_of_date, *describe_run(run), *[NO_EVIDENCE] * run.uses_features]
    if not isinstance(run.fit_method, MapMethod):
        return Section(run.full_title, mark_items([]), sentences, figure=plot_run(run))
    view, findings = view_maps(run), [finding for part in list_run_parts(run) for finding in part.findings]
    marks = replace(mark_items(view.items), predicted=view.predicted)
    figure = None if view.regions is None else plot_run(run)
    return Section(run.full_title, marks, sentences, view.maps, arrange_labels(view.items), figure, findings)
