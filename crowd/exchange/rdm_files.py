"""A study's dissimilarity matrices, for rsatoolbox."""

from crowd.analysis.results import require_report
from crowd.analysis.runs import list_current_maps
from crowd.analysis.triplets import load_triplets
from crowd.errors import WrongState
from crowd.models import Study
from crowd.models.annotators import make_pseudonym
from crowd.studies.items import list_items
from tercet.reports.single_maps import SingleMapReport
from tercet.statistics.rdms import collect_map_rdms, collect_own_rdms


def export_map_rdms(study: Study) -> list[bytes]:
    reports = {run.condition_name: require_report(run, SingleMapReport, "map") for run in list_current_maps(study)}
    if not reports:
        raise WrongState("This study has no map yet.")
    maps = {condition: (report.names, report.measure_distances) for condition, report in reports.items()}
    return [collect_map_rdms([item.name for item in list_items(study)], maps).write()]


def export_own_rdms(study: Study) -> list[bytes]:
    answers, items = load_triplets(study, single=True), [item.name for item in list_items(study)]
    numbers, conditions = (
        dict(study.annotators.values_list("id", "number")),
        dict(study.conditions.values_list("number", "name")),
    )
    return [collect_own_rdms(answers, items, lambda pk: make_pseudonym(numbers[pk]), conditions.__getitem__).write()]
