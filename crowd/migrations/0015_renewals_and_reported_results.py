from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def leave_closed_studies_alone(apps: Any, _: object) -> None:
    """Their results are renewed only once they change, so that an upgrade computes nothing."""
    Study, Run, Renewal, FeatureTable = (
        apps.get_model("crowd", name) for name in ("Study", "Run", "Renewal", "FeatureTable")
    )
    Run.objects.filter(is_automatic=False, uses_features=True, study__uses_features=False).update(
        overrides_features=True
    )
    checksums = dict(FeatureTable.objects.values_list("study", "checksum"))
    Renewal.objects.bulk_create(
        Renewal(
            study=study,
            revision=study.revision,
            uses_features=study.uses_features and bool(study.feature_model or study.pk in checksums),
            feature_checksum=checksums.get(study.pk, ""),
        )
        for study in Study._base_manager.filter(state="closed")
    )


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0014_currency_and_shared_by_design"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="is_self_started",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="overrides_features",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="reported",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.CreateModel(
            name="Renewal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveBigIntegerField()),
                ("uses_features", models.BooleanField()),
                ("feature_checksum", models.CharField(blank=True, max_length=64)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="renewal", to="crowd.study"
                    ),
                ),
            ],
        ),
        migrations.RunPython(leave_closed_studies_alone, migrations.RunPython.noop),
    ]
