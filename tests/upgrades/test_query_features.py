"""Migration 0013 keeps what the methods text said of the features behind adaptive queries."""

import pytest

BEFORE = """
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

old = MigrationExecutor(connection).migrate([("crowd", "0012_typed_comparisons")]).apps
for slug in ("on", "turned-off", "only-compared", "random"):
    study = old.get_model("crowd", "Study")._base_manager.create(
        slug=slug, feature_model="dino", uses_features=slug in ("on", "random"), has_adaptive_queries=slug != "random"
    )
    if slug == "turned-off":
        study.changes.create(description="Uses features: True → False")
"""
AFTER = """
from crowd.models import Study

found = dict(Study.objects.values_list("slug", "query_features"))
assert found == {"on": ["dino"], "turned-off": ["dino", ""], "only-compared": [], "random": []}, found
"""


@pytest.mark.slow
@pytest.mark.database
def test_old_studies_keep_the_features_that_chose_their_queries(new_server):
    for command in (["shell", "-c", BEFORE], ["migrate"], ["shell", "-c", AFTER]):
        outcome = new_server.run(*command)
        assert outcome.returncode == 0, outcome.stderr
