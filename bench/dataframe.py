#!/usr/bin/env python3
"""Times the installed package, loading the benchmark's events into Polars, beside `jfr print --json` and `json.load`.

It needs the wheel, Polars, and 10 GB of memory for the JDK's side. That side ends with Python's objects, and so is spared
the making of a frame.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import polars
from race import recording

import jfrkit

GOAL = 50
ROUNDS = 3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jdk", type=Path, required=True, help="the folder that holds JDK 25's bin/")
    parser.add_argument("--data", type=Path, default=Path("target/bench-data"))
    args = parser.parse_args()
    source, times = recording(args.jdk, args.data, "events", 100), []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        frame = polars.DataFrame(jfrkit.open(source).events("shop.Request"))
        times.append(time.perf_counter() - start)

    start = time.perf_counter()
    command = [args.jdk / "bin/jfr", "print", "--json", "--events", "shop.Request", source]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as jfr:
        assert jfr.stdout
        events = json.load(jfr.stdout)["recording"]["events"]
    theirs, ours = time.perf_counter() - start, statistics.median(times)
    if (frame.height, frame["bytes"].sum()) != (len(events), sum(event["values"]["bytes"] for event in events)):
        sys.exit("the answers differ")
    print(f"{len(events):,} events: jfrkit {ours:.2f} s, jfr {theirs:.1f} s: {theirs / ours:.0f} times (goal {GOAL})")
    return int(theirs / ours < GOAL)


if __name__ == "__main__":
    sys.exit(main())
