"""An upgrade may find the overview's map being fitted by a method that is no longer its own."""

import pytest

BEFORE = """
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

old = MigrationExecutor(connection).migrate([("crowd", "0010_packed_items_and_responses")]).apps
study = old.get_model("crowd", "Study").objects.create(slug="study", state="closed")
fields = {"parameters": {"dimensions": 2}, "seed": 0, "revision": 1}
for number, (status, is_automatic) in enumerate([("queued", True), ("running", True), ("queued", False)], start=1):
    condition = study.conditions.create(number=number, name=str(number))
    study.runs.create(condition=condition, method="tspte", status=status, is_automatic=is_automatic, **fields)
"""
AFTER = """
from crowd.models import Run

found = list(Run.objects.order_by("id").values_list("method", "parameters"))
assert found == [("auto", {}), ("auto", {}), ("tspte", {"dimensions": 2})], found
"""


@pytest.mark.slow
@pytest.mark.database
def test_they_become_fits_of_the_recommended_map(new_server):
    for command in (["shell", "-c", BEFORE], ["migrate"], ["shell", "-c", AFTER]):
        outcome = new_server.run(*command)
        assert outcome.returncode == 0, outcome.stderr
