"""Runs a pipeline over a Spark data frame: spark-submit spark_arrow.py MANIFEST INPUT OUTPUT."""

import sys
from collections.abc import Iterable, Iterator

import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]
from pyspark.sql import SparkSession

import unspool

ROWS = "order long, item string, cost double"
SCHEMA = pa.schema({"order": pa.int64(), "item": pa.string(), "cost": pa.float64()})


def main(manifest: str, source: str, target: str) -> None:
    # It is pickled to each executor, which needs the package, and any plugin files at the same paths.
    pipeline = unspool.Pipeline.load(manifest)

    def reshape(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            # A batch's types come from its own values, and Spark wants the same from all.
            yield from pipeline(batch).to_arrow(columns=SCHEMA.names).cast(SCHEMA).to_batches()

    spark = SparkSession.builder.appName("unspool").getOrCreate()
    spark.read.json(source).mapInArrow(reshape, ROWS).write.json(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
