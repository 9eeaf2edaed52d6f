"""A query, a trial and an answer hold their items, and an answer its response and plays, as packed numbers.

The three tables are copied out, made anew and filled again. SQLite would otherwise rewrite each once per column.
"""

import hashlib
import math
import struct
from typing import Any

import django.db.models.deletion
from django.db import migrations, models

CASCADE, DO_NOTHING = django.db.models.deletion.CASCADE, django.db.models.deletion.DO_NOTHING
KINDS = [
    ("ordinary", "Ordinary"),
    ("calibration", "Calibration"),
    ("shared", "Shared"),
    ("attention", "Attention"),
    ("repeat", "Repeat"),
]
SAMPLERS = [("adaptive", "Adaptive"), ("random", "Random"), ("fallback", "Fallback")]
SHOWN = ("item1_id", "item2_id", "item3_id")
KEPT_COLUMNS = {
    "query": "id, condition_id, kind, places_taken, was_given, sampler",
    "trial": "id, annotator_id, query_id, kind, correct, shown_ms, viewer",
    "answer": "id, condition_id, annotator_id, query_id, kind, correct, weight, response_ms, is_adaptive, trial, "
    "touched, shown_ms, received_at",
}


def pack_integers(*numbers: int | None) -> bytes | None:
    return None if None in numbers else struct.pack(">3i", *numbers)


def pack_pick(chosen: int, confidence: float | None) -> bytes:
    return struct.pack(">2d", chosen, math.nan if confidence is None else confidence)


def digest_items(items: bytes) -> bytes:
    return hashlib.sha256(items).digest()[:4]


def spell_packing(is_postgresql: bool) -> dict[str, dict[str, str]]:
    """For each table, the SQL of its new columns."""

    def integers(*columns: str) -> str:
        if is_postgresql:
            return " || ".join(f"int4send({column}::integer)" for column in columns)
        return f"pack_integers({', '.join(columns)})"

    asked = integers("target_id", "first_id", "second_id")
    digest, pick = f"digest_items({asked})", "pack_pick(chosen, confidence)"
    if is_postgresql:
        digest = f"substring(sha256({asked}) FOR 4)"
        pick = "float8send(chosen::float8) || float8send(coalesce(confidence, 'NaN'))"
    return {
        "query": {"items": asked, "digest": digest},
        "trial": {"items": integers(*SHOWN)},
        "answer": {"items": integers(*SHOWN), "response": pick, "plays": integers("plays1", "plays2", "plays3")},
    }


def copy_out(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection
    is_postgresql = database.vendor == "postgresql"
    if is_postgresql:
        # It cannot alter a table while checks of its rows are pending.
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")
    else:
        database.connection.create_function("pack_integers", 3, pack_integers)
        database.connection.create_function("pack_pick", 2, pack_pick)
        database.connection.create_function("digest_items", 1, digest_items)
    schema_editor.execute("CREATE TEMPORARY TABLE old_sequence (name text, last_id bigint)")
    for table, packed in spell_packing(is_postgresql).items():
        columns = ", ".join(f"{expression} AS {name}" for name, expression in packed.items())
        schema_editor.execute(
            f"CREATE TEMPORARY TABLE old_{table} AS SELECT {KEPT_COLUMNS[table]}, {columns} FROM crowd_{table}"
        )
        last = f"SELECT seq FROM sqlite_sequence WHERE name = 'crowd_{table}'"
        if is_postgresql:
            last = f"SELECT pg_sequence_last_value(pg_get_serial_sequence('crowd_{table}', 'id')::regclass)"
        for source in (last, f"SELECT max(id) FROM old_{table}"):
            schema_editor.execute(f"INSERT INTO old_sequence VALUES ('{table}', ({source}))")
    # A restored database has no sequence that remembers the trials which were answered.
    schema_editor.execute("INSERT INTO old_sequence SELECT 'trial', max(trial) FROM old_answer")


def copy_in(apps: Any, schema_editor: Any) -> None:
    is_postgresql = schema_editor.connection.vendor == "postgresql"
    for table, packed in spell_packing(is_postgresql).items():
        columns = ", ".join([KEPT_COLUMNS[table], *packed])
        schema_editor.execute(f"INSERT INTO crowd_{table} ({columns}) SELECT {columns} FROM old_{table} ORDER BY id")
        schema_editor.execute(f"DROP TABLE old_{table}")
        # A browser may still hold the id of a trial that is gone, so no id is given again.
        last = f"(SELECT coalesce(max(last_id), 0) FROM old_sequence WHERE name = '{table}')"
        if is_postgresql:
            schema_editor.execute(f"SELECT setval(pg_get_serial_sequence('crowd_{table}', 'id'), {last} + 1, false)")
        else:
            schema_editor.execute(f"DELETE FROM sqlite_sequence WHERE name = 'crowd_{table}'")
            schema_editor.execute(f"INSERT INTO sqlite_sequence VALUES ('crowd_{table}', {last})")
    schema_editor.execute("DROP TABLE old_sequence")


def primary_key() -> tuple[str, Any]:
    return "id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


def owner(model: str, related_name: str) -> tuple[str, Any]:
    return model, models.ForeignKey(f"crowd.{model}", CASCADE, related_name=related_name, db_index=False)


def unchecked_query(null: bool) -> tuple[str, Any]:
    return "query", models.ForeignKey(
        "crowd.query", DO_NOTHING, null=null, related_name="+", db_index=False, db_constraint=False
    )


def showing() -> list[tuple[str, Any]]:
    return [
        primary_key(),
        ("kind", models.CharField(choices=KINDS, default="ordinary", max_length=12)),
        ("items", models.BinaryField()),
        ("correct", models.SmallIntegerField(null=True)),
    ]


class Migration(migrations.Migration):
    dependencies = [("crowd", "0009_collections")]

    operations = [
        migrations.RunPython(copy_out),
        *(migrations.DeleteModel(name) for name in ("Answer", "Trial", "Query")),
        migrations.CreateModel(
            "Query",
            [
                primary_key(),
                owner("condition", "queries"),
                ("kind", models.CharField(choices=KINDS[:3], default="ordinary", max_length=12)),
                ("items", models.BinaryField()),
                ("digest", models.BinaryField()),
                ("quota_used", models.PositiveIntegerField(db_column="places_taken", default=0)),
                ("was_given", models.BooleanField(default=False)),
                ("sampler", models.CharField(blank=True, choices=SAMPLERS, db_default="", max_length=10)),
            ],
            {
                "verbose_name_plural": "queries",
                "indexes": [models.Index(fields=["condition", "kind", "quota_used", "id"], name="query_fewest_first")],
                "constraints": [
                    models.UniqueConstraint(fields=("condition", "kind", "digest", "items"), name="query_once")
                ],
            },
        ),
        migrations.CreateModel(
            "Trial",
            [
                *showing(),
                owner("annotator", "trials"),
                unchecked_query(null=False),
                ("shown_ms", models.PositiveIntegerField(null=True)),
                ("viewer", models.PositiveIntegerField(null=True)),
            ],
            {"constraints": [models.UniqueConstraint(fields=("annotator", "query", "kind"), name="trial_query_once")]},
        ),
        migrations.CreateModel(
            "Answer",
            [
                *showing(),
                owner("condition", "answers"),
                owner("annotator", "answers"),
                ("response", models.BinaryField()),
                ("weight", models.FloatField(db_default=1)),
                ("response_ms", models.PositiveBigIntegerField(null=True)),
                ("is_adaptive", models.BooleanField(null=True)),
                unchecked_query(null=True),
                ("trial", models.PositiveBigIntegerField(null=True)),
                ("touched", models.BooleanField(null=True)),
                ("shown_ms", models.PositiveBigIntegerField(null=True)),
                ("plays", models.BinaryField(null=True)),
                ("received_at", models.DateTimeField(null=True)),
            ],
            {
                "indexes": [models.Index(fields=["condition", "id"], name="answer_by_condition")],
                "constraints": [
                    models.UniqueConstraint(fields=("annotator", "kind", "query"), name="answer_query_once"),
                    models.CheckConstraint(condition=models.Q(weight__gt=0), name="answer_has_weight"),
                ],
            },
        ),
        migrations.RunPython(copy_in),
        # They count responses in the old form, and the supervisor counts again.
        migrations.RunSQL("DELETE FROM crowd_tally"),
    ]
