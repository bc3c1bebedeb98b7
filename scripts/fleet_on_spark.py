#!/usr/bin/env python3
"""Runs the fleet queries of docs/export.md on a local Spark. It needs pyspark and Java."""

import argparse
import os
import re
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "export.md"


def queries() -> list[tuple[str, str]]:
    """Each query with its section's heading. DuckDB's set-up has no such heading."""
    pattern = r"^### ([^\n]+)\n.*?^```sql\n(.*?);\n```"
    return re.findall(pattern, PAGE.read_text(), re.MULTILINE | re.DOTALL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="holds the files that `prec export` wrote")
    directory = parser.parse_args().directory.resolve()
    if not (files := sorted(map(str, directory.rglob("*.parquet")))):
        parser.error(f"{directory} holds no .parquet files")
    try:
        from pyspark.sql import SparkSession  # type: ignore[import-not-found, unused-ignore]
    except ImportError:
        raise SystemExit("pyspark is missing: run `pip install pyspark`") from None

    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    builder = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false")
    with builder.config("spark.ui.showConsoleProgress", "false").getOrCreate() as spark:
        spark.sparkContext.setLogLevel("ERROR")
        spark.read.parquet(*files).createOrReplaceTempView("samples")
        for heading, query in queries():
            print(heading)
            spark.sql(query).show(truncate=80)


main()
