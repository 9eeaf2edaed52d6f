"""Every study gets one condition with its own id, and collected and imported answers move into one table.

The large tables are copied out, made anew and filled again. SQLite would otherwise rewrite each once per column.
"""

from typing import Any

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import crowd.models.studies

CASCADE, DO_NOTHING = django.db.models.deletion.CASCADE, django.db.models.deletion.DO_NOTHING
KINDS = [
    ("ordinary", "Ordinary"),
    ("calibration", "Calibration"),
    ("shared", "Shared"),
    ("attention", "Attention"),
    ("repeat", "Repeat"),
]
CORRECT = "CASE t.correct_side WHEN -1 THEN 1 WHEN 1 THEN 2 END"
SHOWING = "annotator_id, query_id, kind, item1_id, item2_id, item3_id, correct"

COPY_OUT: list[Any] = [
    # A draft's queries that are no list of its own were left by a launch that was called off.
    """CREATE TEMPORARY TABLE old_query AS
    SELECT q.id, q.study_id, q.kind, q.target_id, q.first_id, q.second_id, q.places_taken, q.sampler,
        EXISTS (SELECT 1 FROM crowd_trial t WHERE t.query_id = q.id) AS was_given
    FROM crowd_query q JOIN crowd_study s ON s.id = q.study_id
    WHERE s.state <> 'draft' OR q.kind = 'calibration' OR s.design = 'own' OR s.has_unused_list""",
    f"""CREATE TEMPORARY TABLE old_trial AS
    SELECT t.id, t.annotator_id, t.query_id, t.kind, q.target_id AS item1_id, t.left_id AS item2_id, t.right_id AS item3_id,
        {CORRECT} AS correct, a.id AS answer_id, a.study_id, a.slider, a.touched, a.response_ms, a.received_at
    FROM crowd_trial t JOIN crowd_query q ON q.id = t.query_id LEFT JOIN crowd_answer a ON a.trial_id = t.id""",
    "CREATE TEMPORARY TABLE old_import AS SELECT * FROM crowd_importedanswer",
    "UPDATE crowd_study SET task = 'choice' WHERE NOT has_confidence",
    "UPDATE crowd_study SET has_positions = FALSE WHERE is_imported",
    # They lack the new counts, and the supervisor counts again.
    "DELETE FROM crowd_tally",
]
COPY_IN: list[Any] = [
    "INSERT INTO crowd_condition (id, study_id, number, name, question, instructions) SELECT id, id, 1, '', '', '' FROM crowd_study",
    "UPDATE crowd_annotator SET condition_id = study_id WHERE ending <> 'imported'",
    "UPDATE crowd_run SET condition_id = study_id WHERE method <> 'annotators'",
    """INSERT INTO crowd_query (id, condition_id, kind, target_id, first_id, second_id, places_taken, sampler, was_given)
    SELECT * FROM old_query ORDER BY id""",
    f"INSERT INTO crowd_trial (id, {SHOWING}) SELECT id, {SHOWING} FROM old_trial WHERE answer_id IS NULL",
    f"""INSERT INTO crowd_answer (id, {SHOWING}, trial, condition_id, chosen, confidence, touched, response_ms, received_at)
    SELECT answer_id, {SHOWING}, id, study_id, CASE WHEN slider > 0 THEN 2 ELSE 1 END,
        CAST(5 + abs(slider) AS double precision) / 10, touched, response_ms, received_at
    FROM old_trial WHERE answer_id IS NOT NULL ORDER BY answer_id""",
    """INSERT INTO crowd_answer (id, annotator_id, kind, item1_id, item2_id, item3_id, condition_id, chosen, confidence, weight)
    SELECT id + (SELECT coalesce(max(answer_id), 0) FROM old_trial), annotator_id, 'ordinary', target_id, closer_id,
        farther_id, study_id, 1, confidence, weight
    FROM old_import ORDER BY id""",
]


def check_at_once(apps: Any, schema_editor: Any) -> None:
    """PostgreSQL cannot alter a table while checks of its rows are pending."""
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


def continue_ids(apps: Any, schema_editor: Any) -> None:
    """A new trial must not get the id of one that was answered."""
    sources = {"trial": "old_trial", **{name: f"crowd_{name}" for name in ("condition", "query", "answer")}}
    for name, source in sources.items():
        last = f"(SELECT coalesce(max(id), 0) FROM {source})"
        if schema_editor.connection.vendor == "postgresql":
            schema_editor.execute(f"SELECT setval(pg_get_serial_sequence('crowd_{name}', 'id'), {last} + 1, false)")
        else:
            schema_editor.execute(f"DELETE FROM sqlite_sequence WHERE name = 'crowd_{name}'")
            schema_editor.execute(f"INSERT INTO sqlite_sequence VALUES ('crowd_{name}', {last})")
    for table in ("old_query", "old_trial", "old_import"):
        schema_editor.execute(f"DROP TABLE {table}")


def primary_key() -> tuple[str, Any]:
    return "id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


def owner(model: str, related_name: str) -> tuple[str, Any]:
    return model, models.ForeignKey(f"crowd.{model}", CASCADE, related_name=related_name, db_index=False)


def unchecked(model: str, **options: Any) -> Any:
    return models.ForeignKey(
        f"crowd.{model}", DO_NOTHING, related_name="+", db_index=False, db_constraint=False, **options
    )


def showing() -> list[tuple[str, Any]]:
    return [
        primary_key(),
        ("kind", models.CharField(choices=KINDS, default="ordinary", max_length=12)),
        *((f"item{number}", unchecked("item")) for number in (1, 2, 3)),
        ("correct", models.SmallIntegerField(null=True)),
    ]


class Migration(migrations.Migration):
    dependencies = [("crowd", "0003_masters_payments_and_hashed_tokens")]

    operations = [
        migrations.RunPython(check_at_once),
        migrations.AddField(
            "study", "task", models.CharField(choices=crowd.models.studies.list_tasks, default="slider", max_length=20)
        ),
        migrations.AddField("study", "has_positions", models.BooleanField(default=True)),
        migrations.AddField("study", "purge_at", models.DateTimeField(null=True)),
        migrations.AddField(
            "study",
            "n_shared_queries",
            models.PositiveIntegerField(
                default=0,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(1000),
                ],
            ),
        ),
        migrations.RunSQL(COPY_OUT),
        *(migrations.DeleteModel(name) for name in ("Answer", "ImportedAnswer", "Trial", "Query")),
        migrations.RemoveField("study", "has_confidence"),
        migrations.RemoveField("study", "has_unused_list"),
        migrations.CreateModel(
            "Condition",
            [
                primary_key(),
                ("study", models.ForeignKey("crowd.study", CASCADE, related_name="conditions")),
                ("number", models.PositiveSmallIntegerField(default=1)),
                ("name", models.CharField(blank=True, max_length=100)),
                ("question", models.CharField(blank=True, max_length=200)),
                (
                    "instructions",
                    models.TextField(blank=True, validators=[django.core.validators.MaxLengthValidator(10000)]),
                ),
            ],
            {"ordering": ["number"]},
        ),
        migrations.RemoveField("annotator", "held"),
        migrations.AddField("annotator", "n_shared_answers", models.PositiveIntegerField(default=0)),
        migrations.AddField(
            "annotator",
            "condition",
            models.ForeignKey("crowd.condition", DO_NOTHING, null=True, related_name="annotators", db_index=False),
        ),
        migrations.RemoveConstraint("run", "run_one_refresh_at_a_time"),
        migrations.AddField(
            "run", "condition", models.ForeignKey("crowd.condition", CASCADE, null=True, related_name="runs")
        ),
        migrations.AddConstraint(
            "run",
            models.UniqueConstraint(
                condition=models.Q(("is_automatic", True), ("status__in", ("queued", "running"))),
                fields=("condition",),
                name="run_one_refresh_at_a_time",
            ),
        ),
        migrations.CreateModel(
            "Query",
            [
                primary_key(),
                owner("condition", "queries"),
                ("kind", models.CharField(choices=KINDS[:3], default="ordinary", max_length=12)),
                ("target", models.ForeignKey("crowd.item", CASCADE, related_name="+", db_index=False)),
                ("first", models.ForeignKey("crowd.item", CASCADE, related_name="+")),
                ("second", models.ForeignKey("crowd.item", CASCADE, related_name="+")),
                ("places_taken", models.PositiveIntegerField(default=0)),
                ("was_given", models.BooleanField(default=False)),
                (
                    "sampler",
                    models.CharField(
                        blank=True,
                        choices=[("adaptive", "Adaptive"), ("random", "Random"), ("fallback", "Fallback")],
                        db_default="",
                        max_length=10,
                    ),
                ),
            ],
            {
                "verbose_name_plural": "queries",
                "indexes": [
                    models.Index(fields=["condition", "kind", "places_taken", "id"], name="query_fewest_first")
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("target", "first", "second", "kind", "condition"), name="query_once"
                    ),
                    models.CheckConstraint(
                        condition=~models.Q(second=models.F("target")) & ~models.Q(second=models.F("first")),
                        name="query_options_differ",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(kind="calibration")
                        | models.Q(first__lt=models.F("second")) & ~models.Q(first=models.F("target")),
                        name="query_options_sorted",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            "Trial",
            [*showing(), owner("annotator", "trials"), ("query", unchecked("query"))],
            {"constraints": [models.UniqueConstraint(fields=("annotator", "query", "kind"), name="trial_query_once")]},
        ),
        migrations.CreateModel(
            "Answer",
            [
                *showing(),
                owner("condition", "answers"),
                owner("annotator", "answers"),
                ("chosen", models.SmallIntegerField()),
                ("confidence", models.FloatField(null=True)),
                ("weight", models.FloatField(db_default=1)),
                ("response_ms", models.PositiveBigIntegerField(null=True)),
                ("query", unchecked("query", null=True)),
                ("trial", models.PositiveBigIntegerField(null=True)),
                ("touched", models.BooleanField(null=True)),
                ("received_at", models.DateTimeField(null=True)),
            ],
            {
                "indexes": [models.Index(fields=["condition", "id"], name="answer_by_condition")],
                "constraints": [
                    models.UniqueConstraint(fields=("annotator", "kind", "query"), name="answer_query_once"),
                    models.CheckConstraint(
                        condition=models.Q(chosen__range=(0, 2), confidence__range=(0.5, 1), weight__gt=0),
                        name="answer_in_range",
                    ),
                ],
            },
        ),
        migrations.RunPython(check_at_once),
        migrations.RunSQL(COPY_IN),
        migrations.RunPython(continue_ids),
    ]
