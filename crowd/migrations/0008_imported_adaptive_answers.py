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
            model_name="study",
            name="has_adaptive_answers",
            field=models.BooleanField(default=False),
        ),
    ]
