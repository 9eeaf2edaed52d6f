"""Earlier releases managed accounts in Django's admin, whose log points at the accounts."""

import pytest

BEFORE = """
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

old = MigrationExecutor(connection).migrate([("crowd", "0015_renewals_and_reported_results")]).apps
author = old.get_model("crowd", "User").objects.create(username="former")
time = "timestamptz" if connection.vendor == "postgresql" else "datetime"
connection.cursor().execute(
    f"CREATE TABLE django_admin_log (id integer, action_time {time}, action_flag smallint, object_repr text, "
    "change_message text, user_id bigint REFERENCES crowd_user (id) DEFERRABLE INITIALLY DEFERRED)"
)
connection.cursor().execute(
    "INSERT INTO django_admin_log VALUES (1, '2026-05-04 10:00:00', 2, 'ada', %s, %s)",
    ['[{"changed": {"fields": ["Active", "Administrator"]}}]', author.pk],
)
"""
AFTER = """
from crowd.models import AccountChange, User

User.objects.get(username="former").delete()
change = AccountChange.objects.get()
found = (change.author, change.description, change.created_at.isoformat())
assert found == ("former", "Changed the account ada: active, administrator.", "2026-05-04T10:00:00+00:00"), found
"""


@pytest.mark.slow
@pytest.mark.database
def test_the_log_is_kept_and_its_author_can_be_deleted(new_server):
    for command in (["shell", "-c", BEFORE], ["migrate"], ["shell", "-c", AFTER]):
        outcome = new_server.run(*command)
        assert outcome.returncode == 0, outcome.stderr
