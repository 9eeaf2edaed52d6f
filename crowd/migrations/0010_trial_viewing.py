from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0009_panel_payments_and_erased_studies"),
    ]

    operations = [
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
    ]
