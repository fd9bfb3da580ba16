"""Runs a pipeline over a Spark dataset: spark-submit spark.py UNSPOOL MANIFEST INPUT OUTPUT."""

import shlex
import sys
from pathlib import Path

from pyspark.sql import SparkSession


def main(binary: str, manifest: str, source: str, target: str) -> None:
    spark = SparkSession.builder.appName("unspool").getOrCreate().sparkContext
    # Each executor gets these in its working directory. Add any plugin files in the same way.
    spark.addFile(binary)
    spark.addFile(manifest)
    command = shlex.join([f"./{Path(binary).name}", "run", "--threads", "1", "-m", Path(manifest).name])
    # Without checkCode, Spark would take the output of a run that stopped for a whole partition.
    spark.textFile(source).pipe(command, checkCode=True).saveAsTextFile(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
