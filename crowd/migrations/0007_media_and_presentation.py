import django.core.validators
from django.db import migrations, models

import crowd.models.presentation


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0006_comparisons_and_questionnaire"),
    ]

    operations = [
        migrations.AddField(
            model_name="answer",
            name="plays1",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="answer",
            name="plays2",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="answer",
            name="plays3",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="answer",
            name="shown_ms",
            field=models.PositiveBigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="item",
            name="equalised",
            field=models.FileField(blank=True, upload_to=""),
        ),
        migrations.AddField(
            model_name="item",
            name="is_lossless",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="item",
            name="loudness",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="item",
            name="seconds",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="item",
            name="sketch",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="item",
            name="text",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="study",
            name="background",
            field=models.CharField(
                blank=True, default="", max_length=40, validators=[crowd.models.presentation.validate_colour]
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="equalises_loudness",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="lossless",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="max_item_size",
            field=models.PositiveIntegerField(
                blank=True,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(48),
                    django.core.validators.MaxValueValidator(4096),
                ],
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="medium",
            field=models.CharField(default="image", max_length=10),
        ),
        migrations.AddField(
            model_name="study",
            name="min_screen_width",
            field=models.PositiveIntegerField(
                blank=True,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(3840),
                ],
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="pause_ms",
            field=models.PositiveIntegerField(
                blank=True,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(30000),
                ],
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="uses_sound",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="viewing_ms",
            field=models.PositiveIntegerField(
                blank=True,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(50),
                    django.core.validators.MaxValueValidator(120000),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="design",
            field=models.CharField(
                choices=[
                    ("balanced", "Random queries, each item the target equally often"),
                    ("adaptive", "Adaptive: one answer each to the queries that teach the most"),
                    ("tree", "A spanning tree, for the paper's distance estimator"),
                    ("own", "My own list of queries"),
                ],
                default="balanced",
                max_length=10,
            ),
        ),
    ]
