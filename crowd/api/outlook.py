"""What a draft's answers would buy."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from crowd.analysis.outlook import look_ahead
from crowd.api.schema import OBJECT
from crowd.api.validation import validate
from crowd.errors import Refusal, WrongState
from crowd.studies.access import get_study, require_collection
from tercet.reports.outlook import name_source
from tercet.statistics.power import LEAST_SHIFT, MOST_SHIFT, Change, count_people_needed, estimate_power


class StatedChangeSerializer(serializers.Serializer[Any]):
    n_moved = serializers.IntegerField(min_value=1, required=False, help_text="By default a tenth of the items.")
    shift = serializers.IntegerField(
        min_value=LEAST_SHIFT,
        max_value=MOST_SHIFT,
        required=False,
        help_text="The change in their distances to the others, in percent of the usual distance between two items.",
    )


@extend_schema(
    summary="Estimate a draft's accuracy against its cost, and its power to find a change",
    parameters=[StatedChangeSerializer],
    responses=OBJECT,
)
@api_view(["GET"])
def outlook(request: Request, slug: str) -> Response:
    study = get_study(request, slug)
    require_collection(study)
    if not study.is_draft:
        raise WrongState("Only a draft has an outlook. A launched study's map says what more answers would add.")
    found, stated = look_ahead(study), validate(StatedChangeSerializer(data=request.query_params))
    budget, usual = found.budget, found.usual_change
    shift = stated.get("shift", round(100 * usual.shift))
    change = Change(stated.get("n_moved", usual.n_moved), shift / 100)
    if change.n_moved > found.most_moved:
        raise Refusal(f"At most half of the items can move, which is {found.most_moved:,}.")
    curve = [
        {
            "n_answers": round(multiple * budget.n_answers),
            "cost": budget.cost and multiple * budget.cost,
            **accuracy._asdict(),
        }
        for multiple, accuracy in found.steps
    ]
    power = {
        between: {
            **estimate_power(plan, change)._asdict(),
            "is_paired": plan.is_paired,
            "n_people": plan.n_people,
            "n_people_needed": count_people_needed(plan, change),
        }
        for between, plan in found.comparisons.items()
    }
    return Response(
        {
            "accuracy": found.find_accuracy()._asdict(),
            "chance": study.task_spec.chance,
            "source": name_source(found.pilot),
            "doubts": found.doubts,
            "curve": curve,
            "change": {"n_moved": change.n_moved, "shift": shift},
            "power": power,
        }
    )
