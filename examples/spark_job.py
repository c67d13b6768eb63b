"""From notes in Parquet to a table of patients.

spark-submit examples/spark_job.py NOTES TAGGED TABLE STEP... --text_column note --by patient
"""

from __future__ import annotations

import argparse
from pathlib import Path

from pyspark.sql import SparkSession

import spanwise
from spanwise import spark


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", help="a Parquet file or folder that Spark can read")
    parser.add_argument("tagged", help="a new folder, for the notes with their entities")
    parser.add_argument("table", type=Path, help="a .csv or .xlsx file, on the driver")
    parser.add_argument("steps", nargs="+")
    parser.add_argument("--text_column", default="note")
    parser.add_argument("--by", default="patient")
    parser.add_argument("--study", help="a study file, on the driver")
    flags = parser.parse_args()
    session = SparkSession.builder.appName("spanwise").getOrCreate()

    notes = session.read.parquet(flags.notes)
    first, *then = flags.steps
    # Stored first, as Spark would tag anew for each query of the frame.
    spark.tag(notes, first, flags.text_column, then).write.parquet(flags.tagged)
    meta = [name for name in notes.columns if name != flags.text_column]  # With the notes' dates.
    documents = spark.documents(session.read.parquet(flags.tagged), flags.text_column, meta)
    spanwise.write_table(documents, flags.by, flags.table, study=flags.study)


if __name__ == "__main__":
    main()
