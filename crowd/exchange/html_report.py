"""A study's newest results as one HTML file."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from crowd.analysis.findings import choose_map, has_labels, interpret_run, list_run_parts
from crowd.analysis.results import find_items, report_on_fit
from crowd.analysis.runs import find_current_map, find_latest_runs
from crowd.analysis.withdrawal import uses_withdrawn_answers
from crowd.errors import WrongState
from crowd.exchange.methods_text import write_methods
from crowd.exchange.run_figures import mark_items, mark_names
from crowd.models import Run, Study
from crowd.studies.items import arrange_labels
from tercet.analyses.annotators import ANNOTATORS
from tercet.reports.base import Part
from tercet.reports.offline import Section, write_report

OUT_OF_DATE = "Out of date: the answers have changed since this was computed."


def export_report(study: Study) -> list[bytes]:
    runs = [run for run in find_latest_runs(study, status=Run.Status.DONE) if run.method != ANNOTATORS.name]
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
    report = report_on_fit(run)
    items = find_items(run, report.result.items.values)
    section = report.make_section(mark_items(items))
    sentences = [OUT_OF_DATE, *section.sentences] if run.is_out_of_date else section.sentences
    return replace(section, title=run.full_title, sentences=sentences, labels=arrange_labels(items))
