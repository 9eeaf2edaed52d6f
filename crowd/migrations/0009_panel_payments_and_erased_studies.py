from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0008_imported_adaptive_answers"),
    ]

    operations = [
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
