"""A study's newest results as one HTML file."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from crowd.analysis.findings import choose_map, has_labels, interpret_run
from crowd.analysis.results import report_on
from crowd.analysis.runs import list_reported_runs
from crowd.analysis.withdrawal import uses_withdrawn_answers
from crowd.errors import WrongState
from crowd.exchange.methods_text import write_methods
from crowd.exchange.run_figures import mark_items
from crowd.models import Run, Study
from crowd.studies.items import arrange_labels
from tercet.reports.comparisons import show_part
from tercet.reports.offline import Section, write_report

OUT_OF_DATE = "Out of date: the answers or the features have changed since this was computed."


def export_report(study: Study) -> list[bytes]:
    # Like the archive, it gets passed on.
    runs = [run for run in list_reported_runs(study) if run.is_published and not uses_withdrawn_answers(run)]
    if not runs:
        raise WrongState("There is no result for a report yet. Run the analyses first.")
    return [write_report(study.title, list(_list_sections(study, runs)), write_methods(study))]


def _list_sections(study: Study, runs: list[Run]) -> Iterator[Section]:
    by_name = {item.name: item for item in study.items.all()}
    for _, group in groupby(runs, lambda run: run.condition_id):
        of_condition = list(group)
        for run in of_condition:
            report = report_on(run)
            items = [by_name[name] for name in report.names]
            section = report.make_section(mark_items(items))
            yield _warn_if_stale(run, replace(section, title=run.full_title, labels=arrange_labels(items)))
        mapped = choose_map(of_condition)
        if mapped and has_labels(study):
            part = interpret_run(mapped)
            section = show_part(part, mark_items([by_name[name] for name in part.names]))
            yield _warn_if_stale(mapped, replace(section, title=f"{part.title}: {mapped.full_title}"))


def _warn_if_stale(run: Run, section: Section) -> Section:
    return replace(section, sentences=[OUT_OF_DATE, *section.sentences]) if run.is_out_of_date else section
