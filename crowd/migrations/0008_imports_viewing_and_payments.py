from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0007_media_and_presentation"),
    ]

    operations = [
        migrations.AddField(
            model_name="answer",
            name="is_adaptive",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="erasure",
            name="deleted_study_created_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="erasure",
            name="deleted_study_id",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="item",
            name="backdrop",
            field=models.CharField(blank=True, default="", max_length=7),
        ),
        migrations.AddField(
            model_name="study",
            name="has_adaptive_answers",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="trial",
            name="shown_ms",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="trial",
            name="viewer",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AlterField(
            model_name="annotator",
            name="payment",
            field=models.CharField(
                blank=True,
                choices=[
                    ("approved", "To be paid"),
                    ("undecided", "Awaiting your decision"),
                    ("unpaid", "Not paid"),
                    ("by_panel", "Paid by the panel"),
                ],
                default="",
                max_length=10,
            ),
        ),
    ]
