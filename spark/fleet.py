#!/usr/bin/env python3
"""Converts many recordings to one Parquet data set on Spark's executors, and prints the fleet's hottest methods.

The executors must see the recordings and the data set under the same paths as the driver. They need `jfrkit` too, unless
--ship sends them the driver's.
"""

import argparse
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from pyspark import SparkFiles
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

SAMPLES = "jdk.ExecutionSample"
INCOMPLETE = 3


def convert(jfrkit: str, is_shipped: bool, lake: str, events: str, recording: str) -> str:
    """What went wrong, if anything. A task that Spark runs twice writes the same files twice, which is harmless."""
    jfrkit = SparkFiles.get(Path(jfrkit).name) if is_shipped else jfrkit
    # Spark already runs one task on each core.
    command = [jfrkit, "convert", "--to", "parquet", "--jobs", "1", "--events", events, "-o", lake, "--", recording]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return "" if done.returncode == 0 else done.stderr.strip() or f"{recording}: exit code {done.returncode}"


def hot_methods(spark: SparkSession, lake: Path) -> DataFrame:
    """Samples by innermost method."""
    counts = spark.read.parquet(str(lake / SAMPLES)).groupBy("stackTrace").count()
    stacks = spark.read.parquet(str(lake / "stacks"))
    joined = counts.join(stacks, counts["stackTrace"] == stacks["id"], "left")
    method = sql.coalesce(sql.get("frames", 0), sql.lit("(no stack)")).alias("method")
    return joined.groupBy(method).agg(sql.sum("count").alias("samples"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", nargs="+", type=Path)
    parser.add_argument("--lake", type=Path, required=True, help="the folder of the data set")
    parser.add_argument("--events", default="*", help="the event types to convert (default: all)")
    parser.add_argument("--top", type=int, default=20, help="how many methods to print")
    parser.add_argument("--jfrkit", default="jfrkit", help="the command, as the executors find it")
    parser.add_argument("--ship", action="store_true", help="send the driver's command to executors of its system")
    parser.add_argument("--master", help="such as 'local[*]' (default: what spark-submit says)")
    args = parser.parse_args()
    jfrkit = shutil.which(args.jfrkit) if args.ship else args.jfrkit
    if not jfrkit:
        parser.error(f"--ship needs {args.jfrkit} on the driver; install its wheel, or give --jfrkit")

    builder = SparkSession.builder.appName("jfrkit fleet").config("spark.ui.enabled", "false")
    spark = (builder.master(args.master) if args.master else builder).getOrCreate()
    if args.ship:
        spark.sparkContext.addFile(jfrkit)
    lake, paths = args.lake.resolve(), [str(path.resolve()) for path in args.recordings]
    tasks = spark.sparkContext.parallelize(paths, len(paths))
    problems = tasks.map(partial(convert, jfrkit, args.ship, str(lake), args.events)).filter(bool).collect()
    for problem in problems:
        print(problem, file=sys.stderr)

    if not (lake / SAMPLES).is_dir():
        print(f"{lake} has no {SAMPLES} events", file=sys.stderr)
        return 2
    methods = hot_methods(spark, lake).cache()
    total = methods.agg(sql.sum("samples")).collect()[0][0]
    for method, samples in methods.orderBy(sql.desc("samples"), "method").take(args.top):
        shown = method if method.isprintable() else ascii(method)
        print(f"{samples}\t{samples / total:.1%}\t{shown}")
    return INCOMPLETE if problems else 0


if __name__ == "__main__":
    sys.exit(main())
