from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0010_item_backdrop"),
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
