"""Runs one pgsmj query as several ranges of a key, and writes the rows as CSV. See docs/scaling.md."""

import argparse
import os

from pyspark.sql import DataFrame, SparkSession


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", required=True, help="the JDBC URL of HAProxy; the password comes from PGPASSWORD")
    parser.add_argument("--query", required=True)
    parser.add_argument("--key", required=True, help="the result's column that the tables are joined on")
    parser.add_argument("--lower", required=True, help="about the least key; rows beyond the bounds are read too")
    parser.add_argument("--upper", required=True, help="about the greatest key")
    parser.add_argument("--ranges", type=int, default=4)
    parser.add_argument("--snapshots", default="", help="what pgsmj snapshot printed")
    parser.add_argument("--out", required=True, help="a folder that does not exist yet")
    return parser.parse_args()


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def read(spark: SparkSession, arguments: argparse.Namespace) -> DataFrame:
    options: dict[str, str] = {
        "url": arguments.url,
        "driver": "org.postgresql.Driver",
        "password": os.environ.get("PGPASSWORD", ""),
        "dbtable": f"({arguments.query}) q",
        "partitionColumn": arguments.key,
        "lowerBound": arguments.lower,
        "upperBound": arguments.upper,
        "numPartitions": str(arguments.ranges),
        # Without it, the driver holds a whole range in memory.
        "fetchsize": "10000",
        "sessionInitStatement": f"SET pgsmj.snapshots = {literal(arguments.snapshots)}",
    }
    return spark.read.format("jdbc").options(**options).load()


def main() -> None:
    arguments = parse_arguments()
    spark = SparkSession.builder.appName("pgsmj export").getOrCreate()
    spark.sparkContext.setLogLevel("WARN")
    read(spark, arguments).write.csv(arguments.out)


if __name__ == "__main__":
    main()
