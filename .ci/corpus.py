#!/usr/bin/env python3
"""Rewrites every recording of a corpus in each way, and checks the results with jfrkit and with JDK 25."""

import argparse
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

QUICK_START = ["-J-XX:+UseSerialGC", "-J-XX:TieredStopAtLevel=1"]
EVENT = b'{\n      "type": '
# Rewriting chunks of several writers renumbers types, which jdk.ActiveSetting shows, and puts them on one clock.
SETTING_ID = re.compile(rb'"id": \d+, ')
SETTING = b'"jdk.ActiveSetting"'
NANOSECONDS = re.compile(rb"(T\d\d:\d\d:\d\d\.\d{3})\d+")


def run(*command: str | Path) -> bytes:
    """Standard output. Exit code 3 is fine: some of the corpus is incomplete on purpose."""
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode not in (0, 3):
        raise RuntimeError(f"{' '.join(map(str, command))}: {(done.stderr or done.stdout)[-600:].decode()}")
    return done.stdout


def events(printed: bytes, with_settings: bool) -> list[bytes]:
    """A digest of each event, whatever the order of the events and of their fields."""
    parts = SETTING_ID.sub(b"", printed).removesuffix(b"]\n  }\n}").split(EVENT)[1:]
    parts = [part for part in parts if with_settings or not part.startswith(SETTING)]
    return sorted(hashlib.sha1(b"".join(sorted(part.replace(b", ", b"").splitlines()))).digest() for part in parts)


def faults(jfrkit: Path, jfr: Path, recording: Path, out: Path) -> Iterator[str]:
    def printed(file: Path) -> bytes:
        return run(jfrkit, "print", "--json", file)

    original = printed(recording)
    # Rewriting format 0.9 adds its settings in the modern form.
    has_settings = EVENT + SETTING in original
    run(jfrkit, "dump", recording, "-o", out.with_suffix(".jsonl"))
    run(jfrkit, "encode", out.with_suffix(".jsonl"), "-o", out)
    if printed(out) != original:
        yield "dump and encode change it"

    run(jfrkit, "scrub", "--no-redact", recording, out)
    if (scrubbed := printed(out)) != original and events(scrubbed, has_settings) != events(original, has_settings):
        yield "scrub changes it"
    run(jfrkit, "validate", out)

    for flags in ([], ["--anonymise"], ["--since", "100ms"]):
        run(jfrkit, "scrub", *flags, recording, out)
        run(jfrkit, "validate", out)

    run(jfrkit, "merge", recording, "-o", out)
    run(jfrkit, "validate", out)
    ours = run(jfrkit, "print", "--json", "--stack-depth", "1", out)
    theirs = run(jfr, *QUICK_START, "print", "--json", "--stack-depth", "1", out)
    ticks = [chunk["startTicks"] for chunk in json.loads(run(jfrkit, "chunks", "--json", out))["chunks"]]
    if max(ticks) - min(ticks) > 2**53:
        # The JDK counts from the first chunk in a double.
        ours, theirs = (NANOSECONDS.sub(rb"\1", text) for text in (ours, theirs))
    # The JDK does not decode modified UTF-8.
    if ours != theirs and b"\\ufffd" not in theirs:
        yield "the JDK reads it differently once merged"
    if ours.count(EVENT) - (0 if has_settings else ours.count(EVENT + SETTING)) != original.count(EVENT):
        yield "merge loses events"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jfrkit", type=Path)
    parser.add_argument("corpus", type=Path, help="the folder that holds expected.json")
    parser.add_argument("--jdk", type=Path, required=True, help="the folder that holds JDK 25's bin/")
    args = parser.parse_args()

    def check(name: str) -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            try:
                found = list(faults(args.jfrkit, args.jdk / "bin/jfr", args.corpus / name, Path(folder, "out.jfr")))
            except RuntimeError as error:
                found = [str(error)]
        return [f"{name}: {fault}" for fault in found]

    names = list(json.loads((args.corpus / "expected.json").read_text()))
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(check, names))
    print(*(fault for found in results for fault in found), sep="\n")
    print(f"{results.count([])} of {len(names)} recordings survive rewriting")
    return int(any(results))


if __name__ == "__main__":
    sys.exit(main())
