"""Migration 0013 keeps what the methods text said of the rule and the features behind adaptive queries."""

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
    study.task = "choice" if slug == "turned-off" else "slider"
    study.save()
    sampler = "adaptive" if slug in ("on", "turned-off") else "fallback"
    study.conditions.create().queries.create(items=b"", digest=b"", sampler=sampler)
"""
AFTER = """
from crowd.models import Study

found = dict(Study.objects.values_list("slug", "query_features"))
assert found == {"on": ["dino"], "turned-off": ["dino", ""], "only-compared": [], "random": []}, found
rules = dict(Study.objects.values_list("slug", "query_rules"))
assert rules["on"] == ["by their expected reduction of the error of a t-SPTE map"], rules
assert rules["turned-off"] == ["by the disagreement among a committee of t-STE maps"], rules
assert rules["only-compared"] == rules["random"] == [], rules
"""


@pytest.mark.slow
@pytest.mark.database
def test_old_studies_keep_the_rule_and_the_features_that_chose_their_queries(new_server):
    for command in (["shell", "-c", BEFORE], ["migrate"], ["shell", "-c", AFTER]):
        outcome = new_server.run(*command)
        assert outcome.returncode == 0, outcome.stderr
