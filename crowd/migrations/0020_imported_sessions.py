from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0019_sessions_and_plans"),
    ]

    operations = [
        migrations.AddField(
            model_name="answer",
            name="imported_session",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="imported_sessions",
            field=models.JSONField(blank=True, default=list),
        ),
    ]
