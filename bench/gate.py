#!/usr/bin/env python3
"""Measures `jfrkit diff` on runs whose truth is known, and fails if a rate misses its goal.

Each folder holds unchanged runs as base-*, the runs of each regression as CASE-*, and a cases.json that gives each
case's `kind`, `culprit`, `innocent` methods and whether `one_run_is_enough`. bench/gate-runs.sh records such folders.
"""

import argparse
import functools
import json
import random
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]
# A culprit counts as named if it is this near the top of the findings, or of a finding's callers.
NEAR = 3
# Sampling lets a method seem to cost a little more than its program.
ABOVE_TOTAL = 1.1


class Rate(NamedTuple):
    label: str
    hits: list[bool]
    least: float
    most: float


@functools.cache
def compare(jfrkit: str, base: frozenset[Path], head: frozenset[Path]) -> Json:
    command = [jfrkit, "diff", "--json", "--base", *map(str, sorted(base)), "--head", *map(str, sorted(head))]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode > 1:
        sys.exit(f"{' '.join(command)}\n{done.stderr}")
    report: Json = json.loads(done.stdout)
    if done.returncode != is_regression(report):
        sys.exit(f"{' '.join(command)}\nThe verdict {report['verdict']} came with the exit code {done.returncode}.")
    return report


def is_regression(report: Json) -> bool:
    return bool(report["verdict"] == "regression")


def names_culprit(report: Json, case: Json) -> bool:
    worse = [it for it in report["findings"] if (it["direction"], it["kind"]) == ("worse", case["kind"])]
    is_named = any(case["culprit"] in (it["name"], *it["callers"][:NEAR]) for it in worse[:NEAR])
    return is_named and is_regression(report)


def lists_innocents(report: Json, case: Json) -> bool:
    return any(finding["name"] in case["innocent"] for finding in report["findings"])


def exceeds_total(report: Json) -> bool:
    return any(
        finding[side] > ABOVE_TOTAL * total[side]
        for total in report["totals"]
        for finding in report["findings"]
        for side in ("before", "after")
        if total["name"] == "total" and finding["measure"] == total["measure"]
    )


def rates(jfrkit: str, folder: Path, draws: int) -> Iterator[Rate]:
    luck = random.Random(0)
    unchanged = sorted(folder.glob("base-*"))

    def drawn(base: list[Path], head: list[Path], runs: int, count: int) -> list[Json]:
        reports = []
        for _ in range(count):
            first = frozenset(luck.sample(base, runs))
            second = frozenset(luck.sample([run for run in head if run not in first], runs))
            reports.append(compare(jfrkit, first, second))
        return reports

    threes, ones = drawn(unchanged, unchanged, 3, draws), drawn(unchanged, unchanged, 1, draws)
    yield Rate("3v3 false alarms", [is_regression(it) for it in threes], 0, 0.01)
    yield Rate("3v3 unchanged runs pass", [it["verdict"] == "pass" for it in threes], 0.9, 1)
    yield Rate("1v1 false alarms", [is_regression(it) for it in ones], 0, 0.02)
    for name, case in json.loads((folder / "cases.json").read_text()).items():
        changed = sorted(folder.glob(f"{name}-*"))
        made, undone = drawn(unchanged, changed, 3, draws // 4), drawn(changed, unchanged, 3, draws // 4)
        yield Rate(f"3v3 {name} caught", [names_culprit(it, case) for it in made], 0.95, 1)
        yield Rate(f"3v3 {name} lists untouched code", [lists_innocents(it, case) for it in made], 0, 0.05)
        yield Rate(f"3v3 {name} undone is a regression", [is_regression(it) for it in undone], 0, 0.02)
        yield Rate(f"3v3 {name} exceeds a total", [exceeds_total(it) for it in made + undone], 0, 0)
        if case["one_run_is_enough"]:
            single = drawn(unchanged, changed, 1, draws // 4)
            yield Rate(f"1v1 {name} caught", [names_culprit(it, case) for it in single], 0.9, 1)
            yield Rate(f"1v1 {name} lists untouched code", [lists_innocents(it, case) for it in single], 0, 0.05)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jfrkit")
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--draws", type=int, default=200, help="sets of unchanged runs; each case gets a quarter")
    args = parser.parse_args()
    missed = 0
    with ThreadPoolExecutor() as pool:
        by_folder = pool.map(lambda folder: list(rates(args.jfrkit, folder, args.draws)), args.folders)
    for folder, its_rates in zip(args.folders, by_folder, strict=True):
        for label, hits, least, most in its_rates:
            rate = sum(hits) / len(hits)
            is_met = least <= rate <= most
            missed += not is_met
            goal = f"at least {least:.0%}" if least else f"at most {most:.0%}"
            print(f"{'ok  ' if is_met else 'MISS'} {folder.name} {label}: {rate:.1%} ({goal})", flush=True)
    print(f"{missed} goals missed")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
