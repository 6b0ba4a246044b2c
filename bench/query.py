#!/usr/bin/env python3
"""Times `jfrkit query` beside DuckDB on Parquet that is already made, and fails if it takes over twice as long.

jfrkit's time is that of its whole process. DuckDB's is that of the query alone, in a process that has run it before.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
from race import recording

GOAL = 2.0
ROUNDS = 11
QUERY = ["--by", "route", "--show", "count,p99(duration),sum(bytes)", "--sort", "p99(duration)", "--top", "10"]
SQL = """
    select route, count(*), quantile_disc(duration, 0.99) as p99, sum(bytes)
    from read_parquet(?) group by route order by p99 desc limit 10"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jfrkit")
    parser.add_argument("--jdk", type=Path, required=True, help="the folder that holds JDK 25's bin/")
    parser.add_argument("--data", type=Path, default=Path("target/bench-data"))
    args = parser.parse_args()
    source = recording(args.jdk, args.data, "events", 100)

    def ours() -> list[tuple[object, ...]]:
        command = [args.jfrkit, "query", "shop.Request", source, "--json", *QUERY]
        table = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        return [tuple(row.values()) for row in table["rows"]]

    with tempfile.TemporaryDirectory() as lake:
        subprocess.run([args.jfrkit, "convert", "--to", "parquet", "-o", lake, source], check=True)

        def theirs() -> list[tuple[object, ...]]:
            return duckdb.execute(SQL, [f"{lake}/shop.Request/*.parquet"]).fetchall()

        # Routes with the same percentile may come in either order.
        every_route = duckdb.execute(SQL.replace("limit 10", ""), [f"{lake}/shop.Request/*.parquet"]).fetchall()
        if [row[2] for row in ours()] != [row[2] for row in theirs()] or not set(ours()) <= set(every_route):
            sys.exit(f"the answers differ:\n{ours()}\n{theirs()}")
        times = [(seconds(ours), seconds(theirs)) for _ in range(ROUNDS)]
    our_time, their_time = (statistics.median(side) for side in zip(*times, strict=True))
    ratio = our_time / their_time
    print(f"jfrkit {our_time:.3f} s, DuckDB {their_time:.3f} s: {ratio:.2f} times as long (goal {GOAL:g} at most)")
    return int(ratio > GOAL)


if __name__ == "__main__":
    sys.exit(main())
