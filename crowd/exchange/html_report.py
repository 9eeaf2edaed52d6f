"""A study's reported results as one HTML file."""

from dataclasses import replace

from crowd.analysis.findings import interpret_run
from crowd.analysis.reporting import LABELS, Kind, list_kinds, list_shareable
from crowd.analysis.results import report_on
from crowd.errors import WrongState
from crowd.exchange.methods_text import write_methods
from crowd.exchange.run_figures import mark_items
from crowd.models import Item, Run, Study
from crowd.studies.items import arrange_labels
from tercet.reports.comparisons import show_part
from tercet.reports.offline import Section, write_report

OUT_OF_DATE = "Out of date: the answers or the features have changed since this was computed."


def export_report(study: Study) -> list[bytes]:
    kinds = list_kinds(study)
    if not (results := list_shareable(kinds)):
        raise WrongState("There is no result for a report yet. It holds those that are ticked under Export.")
    by_name = {item.name: item for item in study.items.all()}
    sections = [_warn_if_stale(run, _make_section(kind, run, by_name)) for kind, run in results]
    return [write_report(study.title, sections, write_methods(study, kinds))]


def _make_section(kind: Kind, run: Run, by_name: dict[str, Item]) -> Section:
    if kind.name == LABELS:
        part = interpret_run(run)
        section = show_part(part, mark_items([by_name[name] for name in part.names]))
        return replace(section, title=f"{part.title}: {run.full_title}")
    report = report_on(run)
    items = [by_name[name] for name in report.names]
    return replace(report.make_section(mark_items(items)), title=run.full_title, labels=arrange_labels(items))


def _warn_if_stale(run: Run, section: Section) -> Section:
    return replace(section, sentences=[OUT_OF_DATE, *section.sentences]) if run.is_out_of_date else section
