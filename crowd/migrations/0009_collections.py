"""How a study collects its answers moves to a table of its own. An imported study gets no row there.

It also removes what only earlier releases stored, and notes which studies' participant ids were erased.
"""

from collections import defaultdict
from typing import Any

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

import crowd.models.collections
import crowd.models.presentation

MOVED = """
    design n_queries answers_per_query trials_per_annotator background max_item_size lossless uses_sound
    equalises_loudness viewing_ms pause_ms min_screen_width information consent contact approval_number debrief
    language right_to_left texts has_practice comprehension_question comprehension_options questionnaire
    publishes_free_text max_calibration_errors screens_out n_attention_checks max_attention_errors n_repeats
    n_shared_queries answer_budget closes_when_flat panel id_parameter exits hourly_pay expected_exclusions
    answers_before_adaptive n_calibration closed_because n_arrivals
""".split()  # noqa: SIM905
NOT_TYPED = ("answers_before_adaptive", "n_calibration", "closed_because", "n_arrivals")


def move_settings(apps: Any, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """In SQL, which also reaches hidden studies and leaves every value as it was stored."""
    columns = ", ".join(map(schema_editor.quote_name, MOVED))
    schema_editor.execute(
        f"INSERT INTO crowd_collection (study_id, {columns}) "
        f"SELECT id, {columns} FROM crowd_study WHERE NOT is_imported ORDER BY id"
    )
    schema_editor.execute(
        "UPDATE crowd_study SET has_adaptive_queries = TRUE WHERE design = 'adaptive' AND state <> 'draft'"
    )


def log_unused_settings(apps: Any, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """What was typed into a draft before its answers were imported is kept in the change log."""
    studies = apps.get_model("crowd", "Study")
    fields = [studies._meta.get_field(name) for name in MOVED if name not in NOT_TYPED]
    for study in studies._base_manager.filter(is_imported=True):
        lines = [
            f"{field.verbose_name}: {getattr(study, field.name)}"
            for field in fields
            if getattr(study, field.name) != field.get_default()
        ]
        if lines:
            study.changes.create(
                description="\n".join(["Removed settings that an imported study does not use", *lines])
            )


def note_erased_ids(apps: Any, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Until now, only the change log said so."""
    entries = apps.get_model("crowd", "Change").objects.filter(
        description__regex=r"^Erased [1-9][0-9,]* participant ids\.$"
    )
    for study_id, moment in entries.values_list("study").annotate(models.Max("created_at")):
        apps.get_model("crowd", "Study")._base_manager.filter(pk=study_id).update(ids_erased_at=moment)


def remove_pilot_teams(apps: Any, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A pilot has the team of its study. It used to get a copy, which outlived changes to that team."""
    for name in ("Membership", "Invitation"):
        apps.get_model("crowd", name).objects.filter(study__pilot_of__isnull=False).delete()


def drop_conflicting_calibration(apps: Any, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A draft that changed to odd one out kept calibration queries that differ only in their target.

    They are one query in that task. It stays, once, if they agree on the odd item.
    """
    drafts = apps.get_model("crowd", "Collection").objects.filter(study__state="draft", study__task="odd_one_out")
    for collection in drafts:
        queries = apps.get_model("crowd", "Query").objects.filter(
            condition__study=collection.study_id, kind="calibration"
        )
        by_items = defaultdict(list)
        for query in queries.order_by("id"):
            by_items[tuple(sorted([query.target_id, query.first_id, query.second_id]))].append(query)
        kept = [same[0].pk for same in by_items.values() if len({query.second_id for query in same}) == 1]
        if len(kept) < queries.count():
            queries.exclude(pk__in=kept).delete()
            collection.n_calibration = len(kept) or None
            collection.save(update_fields=["n_calibration"])


def check_constraints(apps: Any, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """PostgreSQL alters no table whose constraints are still to be checked."""
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0008_imports_viewing_and_payments"),
    ]

    operations = [
        migrations.RenameField(model_name="study", old_name="has_adaptive_answers", new_name="has_adaptive_queries"),
        migrations.AddField(model_name="study", name="ids_erased_at", field=models.DateTimeField(null=True)),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RemoveIndex("annotator", "annotator_expiry"),
                migrations.RenameField("annotator", "holds_until", "reserved_until"),
                migrations.AlterField(
                    "annotator", "reserved_until", models.DateTimeField(db_column="holds_until", null=True)
                ),
                migrations.AddIndex(
                    "annotator", models.Index(fields=["study", "reserved_until"], name="annotator_expiry")
                ),
            ]
        ),
        migrations.CreateModel(
            name="Collection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "design",
                    models.CharField(choices=crowd.models.collections.list_designs, default="balanced", max_length=20),
                ),
                (
                    "n_queries",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "answers_per_query",
                    models.PositiveIntegerField(
                        default=5,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "trials_per_annotator",
                    models.PositiveIntegerField(
                        default=100,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100000),
                        ],
                    ),
                ),
                (
                    "background",
                    models.CharField(
                        blank=True, default="", max_length=40, validators=[crowd.models.presentation.validate_colour]
                    ),
                ),
                (
                    "max_item_size",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(48),
                            django.core.validators.MaxValueValidator(4096),
                        ],
                    ),
                ),
                ("lossless", models.BooleanField(default=False)),
                ("uses_sound", models.BooleanField(default=False)),
                ("equalises_loudness", models.BooleanField(default=False)),
                (
                    "viewing_ms",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(50),
                            django.core.validators.MaxValueValidator(120000),
                        ],
                    ),
                ),
                (
                    "pause_ms",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(30000),
                        ],
                    ),
                ),
                (
                    "min_screen_width",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(3840),
                        ],
                    ),
                ),
                (
                    "information",
                    models.TextField(blank=True, validators=[django.core.validators.MaxLengthValidator(50000)]),
                ),
                (
                    "consent",
                    models.TextField(
                        default="Taking part is voluntary, and you can stop at any time. We store your answers, when you gave them and how long each took, and the participant id if your link has one. We do not store your name or IP address. Answers may be published under a pseudonym. You get a receipt code with which you can withdraw them.",
                        validators=[django.core.validators.MaxLengthValidator(50000)],
                    ),
                ),
                ("contact", models.CharField(blank=True, max_length=300)),
                ("approval_number", models.CharField(blank=True, max_length=200)),
                (
                    "debrief",
                    models.TextField(blank=True, validators=[django.core.validators.MaxLengthValidator(50000)]),
                ),
                (
                    "language",
                    models.CharField(
                        default="en",
                        max_length=35,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*\\Z", "Use a language tag such as en, he or pt-BR."
                            )
                        ],
                    ),
                ),
                ("right_to_left", models.BooleanField(default=False)),
                ("texts", models.JSONField(blank=True, default=dict)),
                ("has_practice", models.BooleanField(default=False)),
                ("comprehension_question", models.CharField(blank=True, max_length=500)),
                ("comprehension_options", models.JSONField(blank=True, default=list)),
                ("questionnaire", models.JSONField(blank=True, default=list)),
                ("publishes_free_text", models.BooleanField(default=False)),
                (
                    "max_calibration_errors",
                    models.PositiveIntegerField(
                        default=2,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                ("screens_out", models.BooleanField(default=False)),
                (
                    "n_attention_checks",
                    models.PositiveIntegerField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(20),
                        ],
                    ),
                ),
                (
                    "max_attention_errors",
                    models.PositiveIntegerField(
                        default=1,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(20),
                        ],
                    ),
                ),
                (
                    "n_repeats",
                    models.PositiveIntegerField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "n_shared_queries",
                    models.PositiveIntegerField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "answer_budget",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000000),
                        ],
                    ),
                ),
                ("closes_when_flat", models.BooleanField(default=False)),
                (
                    "panel",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("prolific", "Prolific"),
                            ("sona", "SONA"),
                            ("connect", "CloudResearch Connect"),
                            ("other", "Another panel"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "id_parameter",
                    models.CharField(
                        blank=True,
                        max_length=50,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9_.-]+\\Z", "Use only letters, digits, dots, hyphens and underscores."
                            )
                        ],
                    ),
                ),
                ("exits", models.JSONField(blank=True, default=dict)),
                (
                    "hourly_pay",
                    models.DecimalField(
                        blank=True,
                        decimal_places=2,
                        max_digits=9,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "expected_exclusions",
                    models.PositiveIntegerField(
                        default=20,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(90),
                        ],
                    ),
                ),
                ("answers_before_adaptive", models.PositiveIntegerField(null=True)),
                ("n_calibration", models.PositiveIntegerField(null=True)),
                ("closed_because", models.CharField(blank=True, default="", max_length=100)),
                ("n_arrivals", models.PositiveBigIntegerField(default=0)),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="collection", to="crowd.study"
                    ),
                ),
            ],
        ),
        migrations.RunPython(move_settings),
        migrations.RunPython(log_unused_settings),
        migrations.RunPython(note_erased_ids),
        migrations.RunPython(remove_pilot_teams),
        migrations.RunPython(drop_conflicting_calibration),
        migrations.RunPython(check_constraints),
        *(migrations.RemoveField(model_name="study", name=name) for name in [*MOVED, "is_imported"]),
    ]
