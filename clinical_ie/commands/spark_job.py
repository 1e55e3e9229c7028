"""A job for `spark-submit`: Parquet with a document a row, to Parquet with `result` and `error` added."""

import argparse
import sys

from clinical_ie.documents.record import InputError
from clinical_ie.extraction.spark import extract, table

_ROLES = ("text", "id", "patient", "encounter", "date")
_TASKS_A_CORE = 4


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", help="a Parquet file or folder that all workers can read")
    parser.add_argument("output", help="a new folder")
    parser.add_argument("--entities", metavar="FOLDER", help="a new folder for a second table, of one entity a row")
    parser.add_argument("--model", action="append", default=[], metavar="ARCHIVE", help="else the ready model")
    parser.add_argument("--terminology", action="append", default=[], metavar="FILE", help="gives drugs a code")
    parser.add_argument("--min-confidence", type=float, default=0.0, metavar="P", help="drops mentions below it")
    parser.add_argument("--partitions", type=int, metavar="N", help=f"the fewest tasks; else {_TASKS_A_CORE} a core")
    for role in _ROLES:
        parser.add_argument(f"--{role}-column", metavar="NAME")
    return parser.parse_args()


def main() -> int:
    """Returns the exit status, which is 1 if any row has an error."""
    from pyspark.sql import SparkSession

    args = _arguments()
    with SparkSession.builder.appName("clinical_ie").getOrCreate() as spark:
        documents = spark.read.parquet(args.input)
        partitions = args.partitions or _TASKS_A_CORE * spark.sparkContext.defaultParallelism
        if documents.rdd.getNumPartitions() < partitions:
            documents = documents.repartition(partitions)
        columns = {role: name for role in _ROLES if (name := getattr(args, f"{role}_column"))}
        options = {"min_confidence": args.min_confidence, "terminology": args.terminology}
        extract(documents, *args.model, **options, **columns).write.parquet(args.output)
        results = spark.read.parquet(args.output)
        if args.entities:
            table(results).write.parquet(args.entities)
        written, failed = results.selectExpr("count(*)", "count(error)").collect()[0]
    print(f"rows written: {written}; with an error: {failed}", file=sys.stderr)
    return int(failed > 0)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except InputError as error:
        sys.exit(f"error: {error}")
