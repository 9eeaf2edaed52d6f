"""The migration that packs items and responses keeps every row as it was."""

import math

import pytest

from crowd.models.packing import unpack_floats, unpack_integers
from crowd.models.queries import digest_items

RELEASE = "0008_imports_viewing_and_payments"
LAST_TRIAL = 5_000_000_000
# Each column has values that differ, and is empty somewhere if it can be.
FILL = f"""
import random
from datetime import UTC, datetime, timedelta
from django.db import connection
from django.db.migrations.loader import MigrationLoader

apps, rng = MigrationLoader(connection).project_state(("crowd", "{RELEASE}")).apps, random.Random(0)

def create(model, **fields):
    return apps.get_model("crowd", model).objects.create(**fields)

def maybe(value):
    return rng.choice([value, value, None])

def show():
    shown = dict(zip(["item1_id", "item2_id", "item3_id"], rng.sample(items, 3)))
    return shown | dict(kind=rng.choice(kinds), correct=maybe(rng.randrange(3)), shown_ms=maybe(rng.randrange(9_999)))

study = create("Study", slug="old", title="Old", state="open")
conditions = [create("Condition", study=study, number=number, name=str(number)) for number in (1, 2)]
items = [create("Item", study=study, id=pk, name=str(pk)).pk for pk in (1, 2, 255, 256, 70_000, 2**31 - 1)]
kinds = ["ordinary", "calibration", "shared", "attention", "repeat"]
people = [create("Annotator", study=study, number=number) for number in range(1, 41)]
queries = [create("Query", condition=conditions[0], kind="calibration", target_id=2, first_id=2, second_id=1)]
for target in items:
    first, second = sorted(rng.sample([pk for pk in items if pk != target], 2))
    use = dict(places_taken=rng.randrange(5), was_given=target > 2, sampler=rng.choice(["", "adaptive", "random"]))
    asked = dict(condition=rng.choice(conditions), target_id=target, first_id=first, second_id=second)
    queries.append(create("Query", kind=rng.choice(["ordinary", "shared"]), **asked, **use))
for person in people:
    for query in queries:
        plays = rng.choice([[None] * 3, [0, 10**9, rng.randrange(9)]])
        create(
            "Answer", **show(), **dict(zip(["plays1", "plays2", "plays3"], plays)),
            annotator=person, condition=query.condition, query=maybe(query), trial=maybe(rng.randrange(LAST)),
            chosen=rng.randrange(3), confidence=maybe(rng.choice([0.5, 0.7, 1, rng.uniform(0.5, 1)])),
            weight=rng.choice([1, 0.1, 10**12]), response_ms=maybe(rng.randrange(10**12)),
            touched=maybe(rng.random() < 0.5), is_adaptive=maybe(rng.random() < 0.5),
            received_at=maybe(datetime(2026, 1, 1, tzinfo=UTC) + timedelta(microseconds=rng.randrange(10**12))),
        )
    create("Trial", **show(), annotator=person, query=rng.choice(queries), viewer=maybe(rng.randrange(2**31)))
# The newest trial was withdrawn, so only the sequence remembers its id.
create("Trial", **show(), id=LAST, annotator=create("Annotator", study=study, number=99), query=queries[0]).delete()
if connection.vendor == "postgresql":
    connection.cursor().execute("SELECT setval(pg_get_serial_sequence('crowd_trial', 'id'), %s)", [LAST])
""".replace("LAST", str(LAST_TRIAL))
KEPT = {
    "query": "id, condition_id, kind, places_taken, was_given, sampler",
    "trial": "id, annotator_id, query_id, kind, correct, shown_ms, viewer",
    "answer": "id, condition_id, annotator_id, query_id, kind, correct, weight, response_ms, is_adaptive, trial, "
    "touched, shown_ms, received_at",
}


def unpack_pick(packed):
    chosen, confidence = unpack_floats(packed)
    return chosen, None if math.isnan(confidence) else confidence


def unpack_plays(packed):
    return (None, None, None) if packed is None else unpack_integers(packed)


PACKED = [
    ("query", "target_id, first_id, second_id", "items", unpack_integers),
    ("trial", "item1_id, item2_id, item3_id", "items", unpack_integers),
    ("answer", "item1_id, item2_id, item3_id", "items", unpack_integers),
    ("answer", "chosen, confidence", "response", unpack_pick),
    ("answer", "plays1, plays2, plays3", "plays", unpack_plays),
]


@pytest.mark.database
@pytest.mark.slow
def test_every_row_and_the_ids_of_trials_are_carried_over(new_server):
    def select(table, columns):
        return new_server.query(f"SELECT {columns} FROM crowd_{table} ORDER BY id")

    new_server.run("migrate", "crowd", RELEASE).check_returncode()
    filled = new_server.run("shell", "--no-imports", "-c", f"exec({FILL!r}, {{}})")
    assert filled.returncode == 0, filled.stderr
    kept = {table: select(table, columns) for table, columns in KEPT.items()}
    unpacked = [select(table, columns) for table, columns, _, _ in PACKED]
    assert [len(rows) for rows in kept.values()] == [7, 40, 280]

    new_server.run("migrate").check_returncode()

    assert {table: select(table, columns) for table, columns in KEPT.items()} == kept
    for (table, _, column, unpack), before in zip(PACKED, unpacked, strict=True):
        assert [unpack(packed) for (packed,) in select(table, column)] == before, (table, column)
    assert all(digest == digest_items(items) for digest, items in select("query", "digest, items"))
    new_server.query(
        "INSERT INTO crowd_trial (annotator_id, query_id, kind, items) "
        "SELECT annotator_id, 0, kind, items FROM crowd_trial LIMIT 1"
    )
    assert select("trial", "id")[-1] == (LAST_TRIAL + 1,)
