"""Whether the database can store answers."""

import logging
from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.core.cache import cache
from django.db import Error as DatabaseError
from django.db import transaction
from django.utils import timezone

from crowd.collection.write_failures import find_last_write_failure
from crowd.models import Answer

logger = logging.getLogger(__name__)

FAILURE_COUNTS_FOR = timedelta(seconds=15)
# Anyone can ask, and each trial write takes SQLite's one lock.
WRITE_EVERY_SECONDS = 2


def can_store_answers() -> bool:
    # A full disk may still take a write as small as ours, so real requests count too.
    if (failed_at := find_last_write_failure()) and timedelta(0) <= timezone.now() - failed_at < FAILURE_COUNTS_FOR:
        return False
    try:
        Answer.objects.exists()
        cache.get_or_set("database-takes-writes", _try_writing, WRITE_EVERY_SECONDS)
    except DatabaseError as error:
        logger.error("The database failed its health check: %s", error)
        return False
    return True


@transaction.atomic
def _try_writing() -> bool:
    (session := SessionStore()).create()
    session.delete()
    return True
