"""The choice of item features, which is on the launch page and among the advanced pages of Results."""

from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from crowd.analysis.features import find_feature_obstacle, find_feature_run, offers_built_in_features
from crowd.models import FeatureTable, Role, Run, Study
from crowd.studies.feature_tables import MAX_VALUES, find_feature_table, find_table_fault, remove_feature_table
from crowd.studies.life_cycle import update_study
from crowd.web.decorators import go_back, show_refusal, study_page


class FeatureChoice(NamedTuple):
    table: FeatureTable | None
    # Why a draft cannot be launched with it.
    fault: str
    # Whether there are any features to turn on or off.
    has_switch: bool
    # Whether the items could have built-in features, if this installation had a network.
    lacks_network: bool
    # Whether the built-in ones are still to be computed, and the run that does it.
    is_computing: bool
    run: Run | None
    max_values: int = MAX_VALUES


def describe_feature_choice(study: Study) -> FeatureChoice | None:
    """A viewer is told only of features that are in use."""
    if study.role == Role.VIEWER and not study.uses_features:
        return None
    table = find_feature_table(study)
    has_switch = bool(table) or study.uses_features or offers_built_in_features(study)
    is_computing = study.uses_features and not (table or study.feature_model or study.is_draft)
    return FeatureChoice(
        table=table,
        fault=find_table_fault(study) if table and study.is_draft else "",
        has_switch=has_switch,
        lacks_network=not (has_switch or find_feature_obstacle(study)),
        is_computing=is_computing,
        run=find_feature_run(study) if is_computing else None,
    )


@require_POST
@study_page
def choose_features(request: HttpRequest, study: Study) -> HttpResponse:
    with show_refusal(request):
        if "remove" in request.POST:
            remove_feature_table(study=study, by=str(request.user))
        else:
            update_study(study=study, by=str(request.user), uses_features="uses_features" in request.POST)
    return go_back(request, study)
