from django.core.cache import cache

from crowd.models import Study
from crowd.upkeep.checks import Check, run_checks

# Some checks ask other servers, and the launch page is loaded again after each change.
REMEMBERED_SECONDS = 20


def list_checks(study: Study) -> dict[str, list[Check]]:
    """For `parts/readiness.html`, before people are paid to come."""
    if not study.collection.panel:
        return {}
    checks = cache.get_or_set("checks", run_checks, REMEMBERED_SECONDS) or []
    return {"checks": checks, "failed_checks": [check for check in checks if check.has_failed]}
