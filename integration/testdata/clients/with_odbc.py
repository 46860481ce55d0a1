"""Reads through psqlODBC and unixODBC."""

import datetime
import decimal
import os
from collections.abc import Iterable

import pyodbc

import transcript

JOIN = """SELECT i.id, c.name, i.amount FROM a.customers c JOIN b.invoices i ON i.customer_id = c.id
          WHERE i.amount > ? ORDER BY i.id"""
STANDARD_COLUMNS = 18  # of SQLColumns; the driver adds OIDs after them

pyodbc.pooling = False


def connect(options: str = "", autocommit: bool = True) -> pyodbc.Connection:
    target = "Driver={ODBC_DRIVER};Server={PGHOST};Port={PGPORT};Database={PGDATABASE};Uid={PGUSER};Pwd={PGPASSWORD};"
    return pyodbc.connect(target.format_map(os.environ) + options, autocommit=autocommit)


def show(rows: Iterable[object]) -> None:
    print(*rows, sep="\n")


def show_sorted(rows: Iterable[object]) -> None:
    """For a list whose order has ties, or depends on the kind of table."""
    show(sorted(map(str, rows)))


def tables() -> None:
    cursor = connect().cursor()
    show_sorted(cursor.tables())
    show(cursor.tables(schema="a", tableType="VIEW"))
    show(row for row in cursor.tables(catalog="", schema="%", table="") if not row.table_schem.startswith("pg_"))


def columns() -> None:
    cursor = connect().cursor()
    for schema in "a", "a_audit", "b", "public":
        show(row[:STANDARD_COLUMNS] for row in cursor.columns(schema=schema))


def keys() -> None:
    cursor = connect().cursor()
    for schema, table in ("a", "customers"), ("a", 'Odd "Name"'), ("b", "lines"), ("b", "returns"):
        show(cursor.primaryKeys(table, schema=schema))
        show_sorted(cursor.foreignKeys(table=table, schema=schema))
        show_sorted(cursor.foreignKeys(foreignTable=table, foreignSchema=schema))
        show(cursor.statistics(table, schema=schema))


def every_type() -> None:
    cursor = connect().execute("SELECT * FROM a.samples ORDER BY id")
    show(cursor.description)
    show(cursor)


def parameters() -> None:
    values = {
        "flag": True, "small": 7, "big": 9007199254740993, "double": 0.1, "exact": decimal.Decimal("1234.5"),
        "words": "naïve 'text'", "raw": b"\x00\xff\x10", "day": datetime.date(2024, 2, 29), "clock": datetime.time(0),
        "moment": datetime.datetime(1969, 12, 31, 23, 59, 59), "feeling": "glad", "bounded": None,
    }
    for options in "UseServerSidePrepare=1", "UseServerSidePrepare=0":
        conn = connect(options)
        for column, value in values.items():
            print(column, conn.execute(f"SELECT id FROM a.samples WHERE {column} = ?", value).fetchall())
        show(conn.execute("SELECT {fn ucase(name)}, {d '2024-02-29'} FROM a.regions ORDER BY 1"))


def declare_fetch() -> None:
    for autocommit in True, False:
        conn = connect("UseDeclareFetch=1;Fetch=7", autocommit)
        first, second = conn.execute(JOIN, 1200), conn.execute(JOIN, 1230)
        print(first.fetchmany(10), second.fetchmany(10))
        show(conn.cursor().primaryKeys("invoices", schema="b"))
        print(first.fetchall(), second.fetchall())
        conn.commit()


def error_in_transaction() -> None:
    """The driver puts a savepoint before each statement, so the transaction outlives an error."""
    conn = connect(autocommit=False)
    show(conn.execute(JOIN, 1245))
    try:
        conn.execute("SELECT 1 / (id - 1) FROM a.customers")
    except pyodbc.DataError as error:
        print(error.args[0])
    show(conn.execute(JOIN, 1248))
    conn.rollback()


transcript.run(tables, columns, keys, every_type, parameters, declare_fetch, error_in_transaction)
