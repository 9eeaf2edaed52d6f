"""Whom to invite to a later session. Like the files for payment, it has participant ids."""

from collections.abc import Iterator

from django.utils import timezone

from crowd.collection.returning import list_awaited
from crowd.models import Study
from crowd.studies.links import make_session_path
from tercet.files.csv_writing import write_csv

COLUMNS = ["participant_id", "annotator", "opens_at", "is_due", "link"]


def export_invitations(study: Study, session: int, site_url: str) -> Iterator[bytes]:
    awaited, now = list_awaited(study, session), timezone.now()
    rows = [
        [
            *[person.external_id, person.pseudonym, opens_at.isoformat(timespec="seconds"), opens_at <= now],
            site_url + make_session_path(study, session, person.external_id),
        ]
        for person, opens_at in awaited
    ]
    return write_csv(COLUMNS, rows, names=[one.annotator.external_id for one in awaited])
