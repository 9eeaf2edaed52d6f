import random

import django.core.validators
import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

import crowd.models.collections


def give_seeds(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A new column's default is drawn once for all rows. A launched study keeps the seed that drew its queries."""
    for collection in apps.get_model("crowd", "Collection").objects.select_related("study"):
        drawn = collection.study.design_seed if collection.study.launched_at else None
        collection.seed = random.randrange(2**31) if drawn is None else drawn
        collection.save(update_fields=["seed"])


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0018_task_sizes"),
    ]

    operations = [
        migrations.CreateModel(
            name="Picture",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("extension", models.CharField(max_length=10)),
                ("content", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Registration",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                ("plan", models.JSONField()),
                ("registered_at", models.DateTimeField()),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="annotator",
            name="annotator_number_once",
        ),
        migrations.RemoveConstraint(
            model_name="annotator",
            name="annotator_external_id_once",
        ),
        migrations.AddField(
            model_name="annotator",
            name="block_length",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="annotator",
            name="blocks",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddField(
            model_name="annotator",
            name="schedule",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddField(
            model_name="annotator",
            name="session",
            field=models.PositiveSmallIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="collection",
            name="assignment",
            field=models.CharField(
                choices=[
                    ("between", "Each annotator does one condition"),
                    ("within", "Everyone does every condition, one block after another"),
                ],
                default="between",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="collection",
            name="break_seconds",
            field=models.PositiveIntegerField(
                default=0,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(1800),
                ],
            ),
        ),
        migrations.AddField(
            model_name="collection",
            name="full_screen",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="collection",
            name="n_passes",
            field=models.PositiveIntegerField(
                blank=True,
                null=True,
                validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(50)],
            ),
        ),
        migrations.AddField(
            model_name="collection",
            name="seed",
            field=models.PositiveIntegerField(default=crowd.models.collections.draw_seed),
        ),
        migrations.AddField(
            model_name="collection",
            name="sessions",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="condition",
            name="session",
            field=models.PositiveSmallIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="condition",
            name="session_name",
            field=models.CharField(blank=True, default="", max_length=100),
        ),
        migrations.AddField(
            model_name="study",
            name="is_rehearsal",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="rehearsal_of",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="rehearsals",
                to="crowd.study",
            ),
        ),
        migrations.AddConstraint(
            model_name="annotator",
            constraint=models.UniqueConstraint(fields=("study", "number", "session"), name="annotator_number_once"),
        ),
        migrations.AddConstraint(
            model_name="annotator",
            constraint=models.UniqueConstraint(
                condition=models.Q(("external_id", ""), _negated=True),
                fields=("study", "external_id", "session"),
                name="annotator_external_id_once",
            ),
        ),
        migrations.AddField(
            model_name="picture",
            name="study",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="pictures", to="crowd.study"
            ),
        ),
        migrations.AddField(
            model_name="registration",
            name="study",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="registration", to="crowd.study"
            ),
        ),
        migrations.AddConstraint(
            model_name="picture",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="picture_name_once"),
        ),
        migrations.RunPython(give_seeds, migrations.RunPython.noop),
    ]
