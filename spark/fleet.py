#!/usr/bin/env python3
"""Converts many recordings to one Parquet data set on Spark's executors, and prints the fleet's hottest methods.

With --report in place of --lake, it prints a verdict for each JVM, and names those that differ from the rest.

The executors must see the recordings and the data set under the same paths as the driver. They need `jfrkit` too, unless
--ship sends them the driver's.
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pyspark import SparkFiles
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

SAMPLES = "jdk.ExecutionSample"
INCOMPLETE = 3


class Verdict(NamedTuple):
    name: str
    kinds: set[str]
    titles: list[str]


def run(jfrkit: str, is_shipped: bool, arguments: list[str], recording: str) -> subprocess.CompletedProcess[str]:
    jfrkit = SparkFiles.get(Path(jfrkit).name) if is_shipped else jfrkit
    # Spark already runs one task on each core.
    command = [jfrkit, *arguments, "--jobs", "1", "--", recording]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def failure(done: subprocess.CompletedProcess[str], recording: str) -> str:
    return "" if done.returncode == 0 else done.stderr.strip() or f"{recording}: exit code {done.returncode}"


def convert(jfrkit: str, is_shipped: bool, lake: str, events: str, recording: str) -> str:
    """What went wrong, if anything. A task that Spark runs twice writes the same files twice, which is harmless."""
    arguments = ["convert", "--to", "parquet", "--events", events, "-o", lake]
    return failure(run(jfrkit, is_shipped, arguments, recording), recording)


def diagnose(jfrkit: str, is_shipped: bool, recording: str) -> tuple[list[Verdict], str]:
    """A verdict for each process in the recording, and what went wrong, if anything."""
    done = run(jfrkit, is_shipped, ["report", "--format", "json"], recording)
    if not done.stdout:
        return [], failure(done, recording)
    report = json.loads(done.stdout)
    verdicts = []
    for position, process in enumerate(report["processes"]):
        problems = [it for it in report["findings"] if it["process"] == position and it["severity"] == "problem"]
        name = recording if len(report["processes"]) == 1 else f"{recording} (process {process['pid'] or position})"
        verdicts.append(Verdict(name, {it["kind"] for it in problems}, [it["title"] for it in problems]))
    return verdicts, failure(done, recording)


def shown(text: str) -> str:
    return text if text.isprintable() else ascii(text)


def print_verdicts(verdicts: list[Verdict]) -> None:
    for name, kinds, titles in verdicts:
        print(shown(name), ",".join(sorted(kinds)) or "ok", shown("; ".join(titles)), sep="\t")
    counts = Counter(kind for verdict in verdicts for kind in verdict.kinds)
    print(f"{sum(bool(verdict.kinds) for verdict in verdicts)} of {len(verdicts)} have a problem.")
    for name, kinds, _ in verdicts:
        for kind in sorted(kind for kind in kinds if counts[kind] == 1 < len(verdicts)):
            print(f"Only {shown(name)} has a problem of the kind {kind}.")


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
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("--lake", type=Path, help="the folder of the data set")
    job.add_argument("--report", action="store_true", help="diagnose each recording, and convert none")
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
    paths = [str(path.resolve()) for path in args.recordings]
    tasks = spark.sparkContext.parallelize(paths, len(paths))
    if args.report:
        results = tasks.map(partial(diagnose, jfrkit, args.ship)).collect()
        print_verdicts([verdict for verdicts, _ in results for verdict in verdicts])
        failures = [why for _, why in results if why]
        sys.stderr.writelines(f"{why}\n" for why in failures)
        return INCOMPLETE if failures else 0

    lake = args.lake.resolve()
    problems = tasks.map(partial(convert, jfrkit, args.ship, str(lake), args.events)).filter(bool).collect()
    for problem in problems:
        print(problem, file=sys.stderr)

    if not (lake / SAMPLES).is_dir():
        print(f"{lake} has no {SAMPLES} events", file=sys.stderr)
        return 2
    methods = hot_methods(spark, lake).cache()
    total = methods.agg(sql.sum("samples")).collect()[0][0]
    for method, samples in methods.orderBy(sql.desc("samples"), "method").take(args.top):
        print(f"{samples}\t{samples / total:.1%}\t{shown(method)}")
    return INCOMPLETE if problems else 0


if __name__ == "__main__":
    sys.exit(main())
