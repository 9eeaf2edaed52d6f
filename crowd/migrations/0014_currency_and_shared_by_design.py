import django.core.validators
from django.db import migrations, models

CODE = django.core.validators.RegexValidator("^[A-Za-z]{3}\\Z", "Use a code of three letters, such as USD, EUR or GBP.")


class Migration(migrations.Migration):
    dependencies = [("crowd", "0013_feature_tables_and_new_items")]

    operations = [
        # Nobody has said which currency the stored studies pay in, so only new ones get the default.
        migrations.AddField(
            "collection", "currency", models.CharField(blank=True, default="", max_length=3, validators=[CODE])
        ),
        migrations.AlterField(
            "collection", "currency", models.CharField(blank=True, default="USD", max_length=3, validators=[CODE])
        ),
        migrations.AddField("collection", "n_shared_by_design", models.PositiveIntegerField(default=0)),
        # Without calibration, those who found the study full had counted as kept. They have no answers.
        migrations.RunSQL(
            "UPDATE crowd_annotator SET status = 'excluded' "
            "WHERE ending = 'full' AND override = '' AND n_answers = 0 AND n_withdrawn_answers = 0",
            migrations.RunSQL.noop,
        ),
    ]
