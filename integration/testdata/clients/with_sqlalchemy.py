"""Reflects the schemas with SQLAlchemy, and queries what it reflected."""

import warnings

import sqlalchemy as sa

import transcript

SCHEMAS = ["a", "a_audit", "b", "public"]

warnings.simplefilter("ignore", sa.exc.SAWarning)  # of the types and indexes that it has no class for
engine = sa.create_engine("postgresql+psycopg2://", future=True)


def names() -> None:
    inspector = sa.inspect(engine)
    print(inspector.get_schema_names(), inspector.default_schema_name)
    for schema in SCHEMAS:
        print(schema, sorted(inspector.get_table_names(schema) + inspector.get_view_names(schema)))
        print(sorted(inspector.get_view_names(schema, include="plain")), sorted(inspector.get_sequence_names(schema)))
    print(inspector.has_table("customers"), inspector.has_table("customers", "b"), inspector.get_enums("a"))


def tables() -> None:
    inspector = sa.inspect(engine)
    for schema in SCHEMAS:
        for table in sorted(inspector.get_table_names(schema) + inspector.get_view_names(schema)):
            for column in inspector.get_columns(table, schema):
                print(table, column)
            print(table, inspector.get_pk_constraint(table, schema), inspector.get_table_comment(table, schema))
            for describe in (
                inspector.get_foreign_keys, inspector.get_indexes,
                inspector.get_unique_constraints, inspector.get_check_constraints,
            ):
                for item in sorted(describe(table, schema), key=lambda item: item["name"]):
                    print(table, item)


def view_definition() -> None:
    print(sa.inspect(engine).get_view_definition("glad_customers", "a"))


def reflected_join() -> None:
    metadata = sa.MetaData()
    customers = sa.Table("customers", metadata, schema="a", autoload_with=engine)
    invoices = sa.Table("invoices", metadata, schema="b", autoload_with=engine)
    query = (
        sa.select(customers.c.feeling, customers.c.region, sa.func.sum(invoices.c.amount))
        .join_from(customers, invoices, invoices.c.customer_id == customers.c.id)
        .where(customers.c.region.in_(["no", "so"]))
        .group_by(customers.c.feeling, customers.c.region)
        .order_by(customers.c.feeling, customers.c.region)
    )
    with engine.connect() as conn:
        print(conn.execution_options(stream_results=True).execute(query).all())


transcript.run(names, tables, view_definition, reflected_join)
