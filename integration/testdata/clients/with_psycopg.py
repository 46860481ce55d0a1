"""Reads through psycopg 3."""

import datetime
import decimal
import uuid

import psycopg
from psycopg.types import TypeInfo
from psycopg.types.composite import CompositeInfo
from psycopg.types.enum import EnumInfo
from psycopg.types.range import RangeInfo

import transcript

JOIN = """SELECT i.id, c.name, i.amount FROM a.customers c JOIN b.invoices i ON i.customer_id = c.id
          WHERE i.amount > %s ORDER BY i.id"""


def every_type() -> None:
    with psycopg.connect() as conn:
        for binary in False, True:
            cursor = conn.execute("SELECT * FROM a.samples ORDER BY id", binary=binary)
            print([(c.name, c.display_size, c.internal_size, c.precision, c.scale) for c in cursor.description])
            print(*cursor, sep="\n")


def parameters() -> None:
    values = {
        "flag": True, "small": 7, "big": 9007199254740993, "double": 0.1, "exact": decimal.Decimal("1234.5"),
        "words": "naïve 'text'", "raw": b"\x00\xff\x10", "key": uuid.UUID(int=0), "day": datetime.date(2024, 2, 29),
        "clock": datetime.time(0), "moment": datetime.datetime(1969, 12, 31, 23, 59, 59), "span": datetime.timedelta(days=-1),
        "instant": datetime.datetime(2024, 6, 1, 10, tzinfo=datetime.timezone.utc),
    }
    with psycopg.connect() as conn:
        for column, value in values.items():
            for placeholder in "%t", "%b":
                print(column, conn.execute(f"SELECT id FROM a.samples WHERE {column} = {placeholder}", [value]).fetchall())
        print(conn.execute("SELECT id FROM a.customers WHERE id = ANY(%s) AND feeling = %s", [[1, 2, 3], "glad"]).fetchall())


def prepared_statements() -> None:
    with psycopg.connect() as conn:
        conn.prepared_max = 1  # so that each is deallocated in its turn
        for n in range(4):
            print(conn.execute(f"{JOIN} LIMIT {n % 2 + 1}", [n * 100], prepare=True).fetchall())
        conn.rollback()


def named_cursors() -> None:
    with psycopg.connect() as conn, conn.cursor("first") as first, conn.cursor("Second one", binary=True) as second:
        first.execute(JOIN, [1000])
        second.execute(JOIN, [1240])
        print(first.fetchone(), second.fetchmany(2), first.fetchmany(3))
        print(conn.execute("SELECT name FROM pg_cursors WHERE name <> '' ORDER BY 1").fetchall())
        first.scroll(150)
        first.itersize = 7
        print(list(first), second.fetchall())


def held_cursor() -> None:
    with psycopg.connect() as conn, conn.cursor("held", withhold=True) as cursor:
        cursor.execute(JOIN, [1240])
        conn.commit()
        print(cursor.fetchall())


def nested_transactions() -> None:
    with psycopg.connect() as conn, conn.transaction():
        try:
            with conn.transaction():
                conn.execute("SELECT 1 / (id - 1) FROM a.customers")
        except psycopg.DataError as error:
            print(error.sqlstate)
        print(conn.execute("SELECT count(*) FROM b.payments").fetchall())


def pipeline() -> None:
    with psycopg.connect() as conn, conn.pipeline():
        cursors = [conn.execute(f"{JOIN} LIMIT 1", [n * 100]) for n in range(5)]
        print([cursor.fetchall() for cursor in cursors])


def copy() -> None:
    with psycopg.connect() as conn, conn.cursor().copy(f"COPY ({JOIN}) TO STDOUT (FORMAT binary)", [1245]) as rows:
        rows.set_types(["int8", "text", "numeric"])
        print(list(rows.rows()))


def type_information() -> None:
    with psycopg.connect() as conn:
        print(TypeInfo.fetch(conn, "numeric").array_oid, RangeInfo.fetch(conn, "int4range").subtype_oid)
        print(EnumInfo.fetch(conn, "a.mood").labels)
        address = CompositeInfo.fetch(conn, "a.address")
        print(address.field_names, address.field_types)


transcript.run(
    every_type, parameters, prepared_statements, named_cursors, held_cursor, nested_transactions, pipeline, copy, type_information
)
