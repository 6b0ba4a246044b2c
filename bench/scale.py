#!/usr/bin/env python3
"""Prints jfrkit's wall time and peak memory on 100 MB, ten times that, one huge chunk, many small ones, and one file.

With --many it does so on recordings with very many hosts, stacks, threads or rows, and on a tenth as many.
With --outputs it writes each format of text to nowhere, into a pipe and to a file.
"""

import argparse
import json
import subprocess
from pathlib import Path

from race import SMALL, median_of_three, recording

JOBS = [
    ("events", "summary IN"),
    ("events", "print IN"),
    ("events", "print --json IN"),
    ("events", "convert --to jsonl --events shop.Request IN"),
    ("events", "convert --to csv --events shop.Request IN"),
    ("events", "convert --to parquet -o OUT IN"),
    ("events", "report IN"),
    ("profile", "print --json IN"),
    ("profile", "convert --to jsonl IN"),
    ("profile", "convert --to parquet -o OUT IN"),
    ("profile", "convert --to collapsed IN"),
    ("profile", "convert --to collapsed --profile alloc IN"),
    ("profile", "view hot-methods IN"),
    ("profile", "scrub IN OUT"),
]
FORMATS = ["print", "print --json", "print --xml", "convert --to jsonl", "convert --to csv --events shop.Request"]
ENDS = ["", "| cat", "> OUT"]
# What there are many of, how many, the job, and its exit code.
MANY = [
    ("hosts", 300_000, "scrub --anonymise IN OUT", 0),
    ("stacks", 1_000_000, "diff IN IN", 0),
    ("stacks", 1_000_000, "convert --to flamegraph IN", 0),
    ("threads", 1_000_000, "query ExecutionSample IN --during shop.Request --by method", 0),
    ("rows", 10_000_000, "query shop.Request IN --by id", 2),
]


def measure_many(jfrkit: str, folder: Path) -> None:
    for kind, most, job, code in MANY:
        print(job)
        for count in (most // 10 + 1, most):
            source = folder / f"{kind}-{count}.jfr"
            if not source.exists():
                maker = ["cargo", "run", "--quiet", "--release", "-p", "jfrkit-fixtures", "--example", "many"]
                subprocess.run([*maker, kind, str(count), source], check=True)
            seconds, memory = median_of_three(jfrkit, job, source, code)
            print(f"  {count:,} {kind}: {seconds:.2f} s, {memory} MB")


def measure_outputs(jfrkit: str, source: Path) -> None:
    for job in FORMATS:
        times = (f"{end or 'nowhere'} {median_of_three(jfrkit, f'{job} IN {end}', source)[0]:.2f} s" for end in ENDS)
        print(f"{job}: {', '.join(times)}")


def repeated(source: Path, times: int, folder: Path) -> Path:
    path = folder / f"{source.stem}-{times}-times.jfr"
    if not path.exists():
        with path.open("wb") as out:
            # Not through this process's memory: its children would count that as their own.
            subprocess.run(["cat", *[source] * times], stdout=out, check=True)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jfrkit")
    parser.add_argument("--jdk", type=Path, required=True, help="the folder that holds JDK 25's bin/")
    parser.add_argument("--data", type=Path, default=Path("target/bench-data"))
    parser.add_argument("--many", action="store_true")
    parser.add_argument("--outputs", action="store_true")
    args = parser.parse_args()
    if args.outputs:
        return measure_outputs(args.jfrkit, recording(args.jdk, args.data, "events", 100))
    if args.many:
        args.data.mkdir(parents=True, exist_ok=True)
        return measure_many(args.jfrkit, args.data)
    for kind, job in JOBS:
        usual = recording(args.jdk, args.data, kind, 100)
        sources = [usual, repeated(usual, 10, args.data)]
        if kind == "events":
            sources += [recording(args.jdk, args.data, kind, 300, one_chunk=True)]
            sources += [repeated(SMALL, 2500, args.data), SMALL]
        print(f"{job} ({kind})")
        for source in sources:
            seconds, memory = median_of_three(args.jfrkit, job, source)
            summary = json.loads(subprocess.check_output([args.jfrkit, "summary", "--json", source]))
            rate = sum(row["count"] for row in summary["types"]) / seconds / 1e6
            size = source.stat().st_size / 1e6
            print(f"  {source.name}, {size:.1f} MB: {seconds:.3f} s, {memory} MB, {rate:.1f} million events a second")


if __name__ == "__main__":
    main()
