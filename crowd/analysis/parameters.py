"""What each kind of run can be asked for. Every value is bounded, so that no request can exhaust a worker."""

from typing import Any

import msgspec

from crowd.analysis.comparisons import check_grouping, complete_models
from crowd.analysis.individuals import asks_again, check_levels
from crowd.errors import Refusal
from crowd.models import Run, Study
from tercet.analyses import ANALYSES
from tercet.analyses.groups import BY_CONDITION, GROUPS
from tercet.analyses.models import MODELS
from tercet.analyses.separate_fits import INDIVIDUALS
from tercet.methods import METHODS
from tercet.methods.settings import AUTO, MAX_DIMENSIONS

# Lower than the command's, since a worker has a deadline and a page shows the result.
MAX_MAPS = 6
MAX_DISTANCE_ITEMS = 2_000
# In the order of queueing.
DEFAULTS: dict[str, dict[str, Any]] = {name: msgspec.to_builtins(one.defaults) for name, one in ANALYSES.items()}
STANDARD = tuple(name for name, analysis in ANALYSES.items() if analysis.is_standard)


def list_standard(study: Study) -> list[str]:
    """What a closed study computes by itself. t-STE is there only beside t-SPTE, to show what confidence adds."""
    possible = [name for name in STANDARD if not find_obstacle(study, name)]
    standard = [name for name in possible if name != "tste" or "tspte" in possible]
    return [*standard, INDIVIDUALS.name] if asks_again(study) else standard


def complete_parameters(study: Study, method: str, given: dict[str, Any]) -> dict[str, Any]:
    if obstacle := find_obstacle(study, method):
        raise Refusal(obstacle)
    if given.get("answers") == "single" and "answers" not in DEFAULTS[method]:
        # A method without this setting always reads single answers.
        given = {name: value for name, value in given.items() if name != "answers"}
    if strangers := sorted(given.keys() - DEFAULTS[method].keys()):
        raise Refusal(f"{Run.TITLES[method]} has no setting “{strangers[0]}”.")
    if method == MODELS.name:
        return {"models": complete_models(study, given.get("models"))}
    if method == GROUPS.name:
        return {"by": check_grouping(study, given.get("by", BY_CONDITION))}
    if method == INDIVIDUALS.name:
        check_levels(study, given.get("levels", AUTO))
    fitting = METHODS.get(method)
    most = fitting.max_dimensions if fitting and fitting.drops_dimensions else min(MAX_DIMENSIONS, study.items.count())
    if not 1 <= given.get("dimensions", 1) <= most:
        raise Refusal(f"The number of dimensions must be from 1 to {most}.")
    if str(given.get("maps", AUTO)) not in (AUTO, *map(str, range(1, MAX_MAPS + 1))):
        raise Refusal(f"The number of maps must be from 1 to {MAX_MAPS}, or {AUTO}.")
    # A setting without a default is left to the answers.
    parameters = {name: value for name, value in DEFAULTS[method].items() if value is not None} | given
    return parameters | ({"maps": int(given["maps"])} if given.get("maps", AUTO) != AUTO else {})


def find_obstacle(study: Study, name: str) -> str:
    """Return why this study cannot have this kind of run, or nothing."""
    method = METHODS.get(name)
    if method and (obstacle := method.find_obstacle(study.task_spec)):
        return obstacle
    if method and method.needs_confidence and not study.has_confidence:
        return f"{method.title} needs to know how sure each answer was, and these answers are plain choices."
    if method and method.max_items and study.items.count() > (most := min(method.max_items, MAX_DISTANCE_ITEMS)):
        return f"{method.title} takes at most {most:,} items."
    return ""
