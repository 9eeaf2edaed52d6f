"""The one statement with which a batch of requests locks and loads its study."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from crowd.models import Collection, Study, sql
from crowd.studies.life_cycle import update_study
from tests.system.server import wait_until


def list_values(row):
    return [repr(getattr(row, field.attname)) for field in row._meta.concrete_fields]


def test_it_loads_what_django_would(researcher, django_assert_num_queries):
    slug = researcher.launch(hourly_pay="9.50", exits={"completed": "C1"}, screens_out=True).slug
    collection = sql.lock_collection(slug)
    with django_assert_num_queries(0):
        loaded = list_values(collection.study), list_values(collection.study.collection)
    assert loaded == (list_values(Study.objects.get()), list_values(Collection.objects.get()))


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite reads nothing before it has the lock")
@pytest.mark.django_db(transaction=True)
def test_a_request_that_waited_for_a_change_of_settings_sees_it(researcher):
    def read_rule():
        try:
            with transaction.atomic():
                return sql.lock_collection(study.slug).max_calibration_errors
        finally:
            connection.close()

    def is_waiting():
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
            return cursor.fetchone()

    study = researcher.launch()
    with ThreadPoolExecutor(1) as other:
        with transaction.atomic():
            update_study(study=study, max_calibration_errors=7)
            rule = other.submit(read_rule)
            wait_until(is_waiting)
        assert rule.result() == 7
