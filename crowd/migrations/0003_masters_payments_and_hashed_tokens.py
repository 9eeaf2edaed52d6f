import hashlib
from typing import Any

from django.db import migrations, models


def hash_tokens(apps: Any, schema_editor: Any) -> None:
    for name, field in [("Annotator", "token_hash"), ("ApiToken", "key_hash")]:
        table = apps.get_model("crowd", name).objects
        rows = list(table.only(field))
        for row in rows:
            setattr(row, field, hashlib.sha256(getattr(row, field).encode()).hexdigest())
        table.bulk_update(rows, [field], batch_size=200)


def erase_old_data(apps: Any, schema_editor: Any) -> None:
    """The plain tokens, and whatever earlier releases deleted, may still be in SQLite's file."""
    if schema_editor.connection.vendor == "sqlite" and apps.get_model("crowd", "User").objects.exists():
        apps.get_model("crowd", "Erasure").objects.create()


def delete_tallies(apps: Any, schema_editor: Any) -> None:
    """They lack the new counts, and the supervisor counts again."""
    apps.get_model("crowd", "Tally").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("crowd", "0002_adaptive_studies")]

    operations = [
        migrations.AlterField(
            model_name="run",
            name="method",
            field=models.CharField(max_length=20),
        ),
        migrations.AddField(
            model_name="item",
            name="is_float",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="item",
            name="master",
            field=models.FileField(blank=True, upload_to=""),
        ),
        migrations.AddField(
            model_name="item",
            name="own_white",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="item",
            name="shown_white",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="kept_hash",
            field=models.CharField(blank=True, default="", max_length=64),
        ),
        migrations.AddField(
            model_name="study",
            name="answers_before_adaptive",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="has_unused_list",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="annotator",
            name="payment",
            field=models.CharField(
                blank=True,
                choices=[("approved", "To be paid"), ("undecided", "Awaiting your decision"), ("unpaid", "Not paid")],
                default="",
                max_length=10,
            ),
        ),
        migrations.RenameField(model_name="annotator", old_name="token", new_name="token_hash"),
        migrations.CreateModel(
            name="Erasure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_vacuumed", models.BooleanField(default=False)),
                ("is_checkpointed", models.BooleanField(default=False)),
            ],
        ),
        migrations.RenameField(model_name="apitoken", old_name="key", new_name="key_hash"),
        migrations.AlterField(
            model_name="apitoken", name="key_hash", field=models.CharField(max_length=64, unique=True)
        ),
        migrations.AddField(
            model_name="apitoken", name="seed", field=models.CharField(blank=True, default="", max_length=40)
        ),
        migrations.RunPython(hash_tokens),
        migrations.RunPython(erase_old_data),
        migrations.RunPython(delete_tallies),
    ]
