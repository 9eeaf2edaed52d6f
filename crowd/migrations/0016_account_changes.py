import json
from datetime import UTC
from typing import Any

import django.utils.timezone
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

VERBS = {1: "Added", 2: "Changed", 3: "Deleted"}


def take_over_admin_log(apps: Any, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Django's admin is no longer installed. Its table points at accounts, and would keep them from being deleted."""
    connection = schema_editor.connection
    if "django_admin_log" not in connection.introspection.table_names():
        return
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT username, action_time, action_flag, object_repr, change_message "
            "FROM django_admin_log JOIN crowd_user ON user_id = crowd_user.id ORDER BY django_admin_log.id"
        )
        entries = cursor.fetchall()
    for author, moment, action, account, message in entries:
        parts = json.loads(message) if message.startswith("[") else []
        fields = [name.lower() for part in parts for name in part.get("changed", {}).get("fields", [])]
        details = f": {', '.join(fields)}" if fields else ""
        apps.get_model("crowd", "AccountChange").objects.create(
            author=author,
            description=f"{VERBS[action]} the account {account}{details}.",
            # SQLite gives the time without its zone.
            created_at=moment if moment.tzinfo else moment.replace(tzinfo=UTC),
        )
    schema_editor.execute("DROP TABLE django_admin_log")
    schema_editor.execute("DELETE FROM django_migrations WHERE app = 'admin'")


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0015_renewals_and_reported_results"),
    ]

    operations = [
        migrations.CreateModel(
            name="AccountChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("author", models.CharField(max_length=150)),
                ("description", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.RunPython(take_over_admin_log, migrations.RunPython.noop),
    ]
