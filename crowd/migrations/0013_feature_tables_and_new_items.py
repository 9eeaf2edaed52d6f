from typing import Any

import django.db.models.deletion
from django.db import migrations, models

SLIDER_RULE = "by their expected reduction of the error of a t-SPTE map"
CHOICE_RULE = "by the disagreement among a committee of t-STE maps"


def note_query_rules(apps: Any, _: Any) -> None:
    """Until now the task said by which rule adaptive queries were chosen."""
    adaptive = apps.get_model("crowd", "Query").objects.filter(sampler="adaptive")
    for study in apps.get_model("crowd", "Study")._base_manager.filter(has_adaptive_queries=True):
        if adaptive.filter(condition__study=study).exists():
            study.query_rules = [SLIDER_RULE if study.task == "slider" else CHOICE_RULE]
            study.save(update_fields=["query_rules"])


def note_query_features(apps: Any, _: Any) -> None:
    """Until now the methods text inferred this from the setting and its changes."""
    studies = apps.get_model("crowd", "Study")._base_manager
    for study in studies.filter(has_adaptive_queries=True).exclude(feature_model=""):
        if study.uses_features:
            study.query_features = [study.feature_model]
        elif study.changes.filter(description__startswith="Uses features:").exists():
            study.query_features = [study.feature_model, ""]
        study.save(update_fields=["query_features"])


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0012_typed_comparisons"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="feature_checksum",
            field=models.CharField(blank=True, default="", max_length=64),
        ),
        migrations.AddField(
            model_name="study",
            name="query_features",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="study",
            name="query_rules",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.CreateModel(
            name="FeatureTable",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source", models.CharField(max_length=300)),
                ("n_features", models.PositiveIntegerField()),
                ("notes", models.JSONField(default=list)),
                ("checksum", models.CharField(max_length=64)),
                ("content", models.BinaryField()),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="feature_table", to="crowd.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="NewItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("feature_checksum", models.CharField(blank=True, max_length=64)),
                ("text", models.TextField(blank=True)),
                ("thumbnail_extension", models.CharField(blank=True, max_length=10)),
                ("features", models.BinaryField(null=True)),
                ("thumbnail", models.BinaryField(default=b"")),
                ("image_content", models.BinaryField(default=b"")),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="new_items",
                        to="crowd.study",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("features", None)), fields=["study"], name="new_item_waiting")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("study", "feature_checksum", "name"), name="new_item_once")
                ],
            },
        ),
        migrations.RunPython(note_query_rules, migrations.RunPython.noop),
        migrations.RunPython(note_query_features, migrations.RunPython.noop),
    ]
