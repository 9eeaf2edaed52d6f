"""The statements that a profile shows to need SQL. Each takes any number of rows in one call to the database.

The ORM spends longer building a statement than the database does running it. And SQLite's driver gives up Python's
lock for every row, which costs milliseconds each time while another thread computes.
"""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from itertools import chain
from typing import Any, TypeVar

import orjson
from django.db import connection, connections, models

from crowd.models.collections import Collection
from crowd.models.queries import Query
from crowd.models.studies import Study

M = TypeVar("M", bound=models.Model)
Rows = Sequence[Sequence[Any]]

# SQLite's limit for one statement.
MAX_VALUES = 32_766


def insert(model: type[models.Model], fields: Sequence[str], rows: Rows) -> list[int]:
    """Return the new rows' ids. Other fields must be nullable, or have a default in the database."""
    ids: list[int] = []
    step = MAX_VALUES // len(fields)
    for start in range(0, len(rows), step):
        given, values = _pass_rows(model, fields, part := rows[start : start + step])
        statement = f"INSERT INTO {model._meta.db_table} ({', '.join(_name(model, fields))}) {given}"
        if connection.vendor == "sqlite":
            last = _execute(statement, values).lastrowid
            ids += range(last - len(part) + 1, last + 1)
        else:
            ids += sorted(pk for (pk,) in _execute(f"{statement} RETURNING id", values).fetchall())
    return ids


def update(model: type[models.Model], fields: Sequence[str], rows: Rows, *, adding: str = "") -> None:
    """Each row has an id, and then the fields' values. That of the field `adding` is added to what is stored."""
    if rows:
        given, values = _pass_rows(model, ["id", *fields], rows)
        changes = ", ".join(
            f"{column} = {column} + column{number}" if field == adding else f"{column} = column{number}"
            for number, (field, column) in enumerate(zip(fields, _name(model, fields), strict=True), start=2)
        )
        _execute(f"UPDATE {model._meta.db_table} SET {changes} FROM ({given}) AS given WHERE id = column1", values)


def delete(model: type[models.Model], ids: Sequence[int]) -> None:
    if ids:
        given, values = _pass_rows(model, ["id"], [(pk,) for pk in ids])
        _execute(f"DELETE FROM {model._meta.db_table} WHERE id IN ({given})", values)


def select(model: type[models.Model], fields: Sequence[str], by: Sequence[str], keys: Rows) -> list[Any]:
    """The `fields` of the rows whose fields `by` equal one of the distinct `keys`, in no order.

    Not for floats, or for a binary column that may be NULL.
    """
    if not keys:
        return []
    given, values = _pass_rows(model, by, keys)
    match = " AND ".join(f"{name} = column{number}" for number, name in enumerate(_name(model, by), start=1))
    source = f"({given}) AS given CROSS JOIN {model._meta.db_table} WHERE {match}"
    return _read(model, fields, source, values)


def load(model: type[M], fields: Sequence[str], by: str, keys: Sequence[Any]) -> list[M]:
    """As `select`, but as objects. Django fetches any other field when it is first read."""
    names, times = _order_fields(model, tuple(fields))
    rows = select(model, names, [by], [(key,) for key in keys])
    if connection.vendor == "sqlite":
        for row in rows:
            for place in times:
                row[place] = row[place] and datetime.fromisoformat(f"{row[place]}Z")
    return [model.from_db("default", names, row) for row in rows]


def lock_collection(slug: str) -> Collection | None:
    """Load a visible study's collection with that study, and lock both for the rest of the transaction."""
    statement, columns = _prepare_lock()
    if not (rows := _execute(statement, [slug]).fetchall()):
        return None
    values: dict[type[models.Model], list[Any]] = {Study: [], Collection: []}
    for value, (column, converters) in zip(rows[0], columns, strict=True):
        for convert in converters:
            value = convert(value, column, connection)
        values[column.target.model].append(value)
    collection = Collection.from_db("default", [], values[Collection])
    collection.study = Study.from_db("default", [], values[Study])
    return collection


def list_emptiest_queries(condition_id: int, quota: int, limit: int, unanswered_by: int | None = None) -> list[Any]:
    """The ordinary queries with quota left, as (quota used, id, packed items), from the emptiest."""
    fields, values = ["quota_used", "id", "items"], [condition_id, quota]
    source = "crowd_query q WHERE condition_id = %s AND kind = 'ordinary' AND places_taken < %s"
    if unanswered_by:
        # PostgreSQL plans NOT EXISTS as a scan of all the annotator's answers.
        source += (
            " AND (SELECT 1 FROM crowd_answer a WHERE a.annotator_id = %s AND a.kind = 'ordinary'"
            " AND a.query_id = q.id LIMIT 1) IS NULL"
        )
        values.append(unanswered_by)
    first = f"(SELECT places_taken, id, items FROM {source} ORDER BY places_taken, id LIMIT %s) AS emptiest"
    return sorted(_read(Query, fields, first, [*values, limit]))


def prefer_indexes() -> None:
    """For the rest of a transaction. PostgreSQL takes every list for 100 rows, and would read small tables whole."""
    if connection.vendor == "postgresql":
        switches = ("enable_seqscan", "enable_hashjoin", "enable_mergejoin", "enable_bitmapscan", "jit")
        _execute(f"SELECT {', '.join(f'set_config({name!r}, %s, true)' for name in switches)}", ["off"] * len(switches))


def spell_time(moment: datetime | None) -> str | None:
    """As the functions above take it."""
    return str(connection.ops.adapt_datetimefield_value(moment)) if moment else None


def _pass_rows(model: type[models.Model], fields: Sequence[str], rows: Rows) -> tuple[str, Sequence[Any]]:
    """Return a table of the rows, with column1, column2 and so on, and the values that it needs."""
    if connection.vendor == "sqlite":
        return f"VALUES {', '.join(['(' + ', '.join(['%s'] * len(fields)) + ')'] * len(rows))}", list(chain(*rows))
    # One value, so that the statement is the same for any number of rows, and is planned once.
    return _unpack_json(model, tuple(fields)), [orjson.dumps(rows, default=bytes.hex).decode()]


def _read(model: type[models.Model], fields: Sequence[str], source: str, values: Sequence[Any]) -> list[Any]:
    if connection.vendor != "sqlite":
        return _execute(f"SELECT {', '.join(_name(model, fields))} FROM {source}", values).fetchall()
    selection, binary_places = _select_json(model, tuple(fields))
    rows = orjson.loads(_execute(f"SELECT {selection} FROM {source}", values).fetchall()[0][0])
    for place in binary_places:
        for row in rows:
            row[place] = bytes.fromhex(row[place])
    return rows


def _execute(statement: str, values: Sequence[Any]) -> Any:
    database: Any = connections["default"]
    database.ensure_connection()
    with database.wrap_database_errors:
        if database.vendor == "sqlite":
            return database.connection.execute(statement.replace("%s", "?"), values)
        # Django's cursors send plain text, which PostgreSQL would plan anew each time.
        return database.Database.Cursor(database.connection).execute(statement, values, prepare=True)


def _name(model: Any, fields: Sequence[str]) -> list[str]:
    return [model._meta.get_field(name).column for name in fields]


@cache
def _prepare_lock() -> tuple[str, list[Any]]:
    """Return the statement, and each of its columns with the functions that turn a stored value into Python's."""
    columns = [field.cached_col for model in (Study, Collection) for field in model._meta.concrete_fields]
    names = ", ".join(f'{column.alias}."{column.target.column}"' for column in columns)
    source = "crowd_study JOIN crowd_collection ON study_id = crowd_study.id WHERE slug = %s AND purge_at IS NULL"
    # SQLite's transactions hold the whole database already. After a wait, PostgreSQL reads only the locked rows anew,
    # so the collection must be one of them. The study comes first, as it does for every other writer.
    if connection.features.has_select_for_update:
        source += " FOR NO KEY UPDATE OF crowd_study, crowd_collection"
    converters = [connection.ops.get_db_converters(one) + one.get_db_converters(connection) for one in columns]
    return f"SELECT {names} FROM {source}", list(zip(columns, converters, strict=True))


@cache
def _select_json(model: Any, names: tuple[str, ...]) -> tuple[str, list[int]]:
    """All rows as one value, and the positions of the columns that it holds in hexadecimal."""
    fields = [model._meta.get_field(name) for name in names]
    binary_places = [place for place, field in enumerate(fields) if isinstance(field, models.BinaryField)]
    columns = [f"hex({field.column})" if place in binary_places else field.column for place, field in enumerate(fields)]
    return f"json_group_array(json_array({', '.join(columns)}))", binary_places


@cache
def _unpack_json(model: Any, fields: tuple[str, ...]) -> str:
    kinds = [model._meta.get_field(name).rel_db_type(connection) for name in fields]
    columns = []
    for place, kind in enumerate(kinds):
        value = f"decode(value->>{place}, 'hex')" if kind == "bytea" else f"(value->>{place})::{kind}"
        columns.append(f"{value} AS column{place + 1}")
    return f"SELECT {', '.join(columns)} FROM jsonb_array_elements(%s::jsonb)"


@cache
def _order_fields(model: Any, names: tuple[str, ...]) -> tuple[list[str], list[int]]:
    """In the order that `from_db` needs, and the positions of the times."""
    fields = [field for field in model._meta.concrete_fields if field.name in names]
    times = [place for place, field in enumerate(fields) if isinstance(field, models.DateTimeField)]
    return [field.attname for field in fields], times
