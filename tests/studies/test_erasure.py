"""What is deleted for privacy cannot be read from SQLite's file or log."""

import random
import sqlite3
import subprocess
from contextlib import closing

import pytest
from django.db import connection, transaction

from crowd import tasks
from crowd.models import Annotator, Erasure
from crowd.studies import erasure
from tests.people import Volunteer, make_answer, route

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL's files are its administrator's"),
]
ID = b"PANELIST"


def count_on_disk(content):
    name = connection.settings_dict["NAME"]
    # In another process, since closing the file here would drop SQLite's locks on it.
    return subprocess.run(["cat", name, f"{name}-wal"], capture_output=True, check=True).stdout.count(content)


@pytest.fixture
def study(researcher):
    """So many people that their rows have moved between pages, which leaves copies behind."""
    study, other = researcher.launch(), researcher.launch()
    with transaction.atomic():
        for number in range(1_000):
            name = f"{ID.decode() if number % 2 else 'other'}-{random.getrandbits(80):x}"
            newest = (study if number % 2 else other).annotators.create(
                number=number, external_id=name, payment="unpaid"
            )
            # A row grows and shrinks as its values change.
            for _ in range(3):
                row = ["0" * random.randrange(64), newest.pk - random.randrange(30)]
                connection.cursor().execute("UPDATE crowd_annotator SET receipt_hash = %s WHERE id = %s", row)
    researcher.post(route(study, "close/"))
    assert count_on_disk(ID)
    return study


@pytest.mark.parametrize(("method", "tail"), [("post", "erase-ids/"), ("delete", "?confirm={}")])
def test_erased_ids_and_deleted_studies_are_gone_at_once(researcher, study, method, tail):
    assert getattr(researcher, method)(route(study, tail.format(study.slug))).status_code in (200, 204)
    assert (count_on_disk(ID), Erasure.objects.count()) == (0, 0)


def test_a_file_that_is_large_but_mostly_empty_is_cleared_at_once(researcher, study):
    connection.cursor().execute("CREATE TABLE filler AS SELECT zeroblob(25000000)")
    connection.cursor().execute("DROP TABLE filler")
    researcher.post(route(study, "erase-ids/"))
    assert (count_on_disk(ID), Erasure.objects.count()) == (0, 0)


def test_withdrawn_answers_are_gone_at_once(researcher):
    person, response_ms = Volunteer(researcher.launch()), 0x2B5C7D
    person.send(make_answer(person.trials[0]) | {"response_ms": response_ms})
    assert count_on_disk(response_ms.to_bytes(3))
    person.withdraw()
    assert not count_on_disk(response_ms.to_bytes(3))


def test_a_reader_delays_the_erasure_but_not_the_request(researcher, study):
    with closing(sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None)) as backup:
        backup.executescript("BEGIN; SELECT count(*) FROM crowd_annotator")
        assert researcher.post(route(study, "erase-ids/")).json() == {"n_erased": 500}
        assert count_on_disk(ID)
    tasks.reconcile()
    assert (count_on_disk(ID), Erasure.objects.count()) == (0, 0)
    assert connection.cursor().execute("PRAGMA busy_timeout").fetchall() == [(20_000,)]


def test_a_large_file_is_rewritten_only_when_nobody_is_answering(researcher, study, monkeypatch):
    monkeypatch.setattr(erasure, "QUICK_VACUUM_BYTES", 0)
    Volunteer(researcher.launch())
    researcher.post(route(study, "erase-ids/"))
    tasks.reconcile()
    assert list(Erasure.objects.values_list("is_checkpointed", "is_vacuumed")) == [(True, False)]
    Annotator.objects.update(reserved_until=None)
    tasks.reconcile()
    assert (count_on_disk(ID), Erasure.objects.count()) == (0, 0)
