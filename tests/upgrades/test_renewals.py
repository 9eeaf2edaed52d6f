"""Migration 0015 sets no closed study computing."""

import pytest

BEFORE = """
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

old = MigrationExecutor(connection).migrate([("crowd", "0014_currency_and_shared_by_design")]).apps
for slug in ("plain", "network", "table", "changed"):
    study = old.get_model("crowd", "Study")._base_manager.create(
        slug=slug, state="closed", revision=3, uses_features=slug != "plain", feature_model="dino" * (slug == "network")
    )
    if slug == "table":
        old.get_model("crowd", "FeatureTable").objects.create(study=study, n_features=1, checksum="abc", content=b"")
"""
AFTER = """
from django.core.management import call_command

call_command("migrate", verbosity=0)

from crowd.analysis.renewal import is_renewal_pending
from crowd.models import Study

Study.objects.filter(slug="changed").update(revision=4)
pending = [study.slug for study in Study.objects.all() if is_renewal_pending(study)]
assert pending == ["changed"], pending
"""


@pytest.mark.slow
@pytest.mark.database
def test_an_old_closed_study_is_renewed_only_once_it_changes(new_server):
    outcome = new_server.run("shell", "-c", BEFORE + AFTER)
    assert outcome.returncode == 0, outcome.stderr
