"""The checkbox for the built-in features, which is on the launch page and beside the maps."""

from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from crowd.analysis.features import find_feature_obstacle, find_feature_run
from crowd.models import Run, Study
from crowd.studies.life_cycle import update_study
from crowd.web.decorators import go_back, show_refusal, study_page
from tercet.features import networks


class FeatureChoice(NamedTuple):
    obstacle: str
    # The run that is computing them.
    run: Run | None


def describe_feature_choice(study: Study) -> FeatureChoice | None:
    """A study whose items have none is not offered features."""
    if not study.uses_features and find_feature_obstacle(study):
        return None
    is_possible = bool(study.feature_model) or networks.is_installed()
    return FeatureChoice(
        obstacle="" if is_possible else networks.NOT_INSTALLED,
        run=find_feature_run(study) if study.uses_features and not study.feature_model else None,
    )


@require_POST
@study_page
def choose_features(request: HttpRequest, study: Study) -> HttpResponse:
    with show_refusal(request):
        update_study(study=study, by=str(request.user), uses_features="uses_features" in request.POST)
    return go_back(request, study)
