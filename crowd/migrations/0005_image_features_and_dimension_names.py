import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0004_conditions_and_one_answer_table"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="dimension_names",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="run",
            name="uses_features",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="feature_model",
            field=models.CharField(blank=True, default="", max_length=200),
        ),
        migrations.AddField(
            model_name="study",
            name="uses_features",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="ItemFeatures",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.CharField(max_length=200)),
                ("content", models.BinaryField()),
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="features", to="crowd.item"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "item features",
            },
        ),
    ]
