"""Builds the command with counters and runs it on our own small recordings, so that the compiler learns what is hot."""

import gzip
import json
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import wheel_backend

RECORDINGS = wheel_backend.ROOT / "fixtures/recordings"
# So many copies of the events make the work on them outweigh that of starting.
COPIES_OF_REQUESTS = 10_000
COPIES_OF_A_PROFILE = 200
HOTTEST_FUNCTIONS = 200
FOR_ANY = [
    "print IN",
    "print --json IN",
    "print --xml IN",
    "summary IN",
    "view all-views IN",
    "report IN",
    "diff IN IN",
    "scrub IN OUT",
    "scrub --no-redact IN OUT",
    "convert --to jsonl IN",
    "convert --to parquet -o OUT IN",
]
FOR_REQUESTS = [
    "convert --to csv --events shop.Request IN",
    "query shop.Request IN --by route --show count,p99(duration),sum(status)",
    "query shop.Request IN --by route,thread --where status=200",
]
FOR_A_PROFILE = ["view hot-methods IN", "convert --to flamegraph IN", "convert --to collapsed --profile alloc IN"]


def find_merger() -> Path | None:
    """The `llvm-profdata` of the compiler's own version, which rustup installs if it can."""
    libraries = Path(subprocess.check_output(["rustc", "--print", "target-libdir"], text=True).strip())
    if not any(libraries.parent.glob("bin/llvm-profdata*")):
        subprocess.run("rustup component add llvm-tools", shell=True, check=False)
    return next(libraries.parent.glob("bin/llvm-profdata*"), None)


def many_requests(command: Path) -> bytes:
    lines = subprocess.check_output([command, "dump", RECORDINGS / "shop-jdk25.jfr"]).splitlines(keepends=True)
    is_a_request = [line.startswith(b'{"record":"event"') and b'"shop.Request"' in line for line in lines]
    dump = b"".join(line * (COPIES_OF_REQUESTS if it else 1) for line, it in zip(lines, is_a_request, strict=True))
    return subprocess.check_output([command, "encode", "-", "-o", "-"], input=dump, stderr=subprocess.DEVNULL)


def train(command: Path) -> None:
    packed = (RECORDINGS / "catalog-regex.jfr.gz").read_bytes() * COPIES_OF_A_PROFILE
    for recording, jobs in [
        (many_requests(command), FOR_ANY + FOR_REQUESTS),
        (gzip.decompress(packed), FOR_ANY + FOR_A_PROFILE),
        (packed, FOR_A_PROFILE),
    ]:
        for job in jobs:
            with tempfile.TemporaryDirectory() as folder:
                source = Path(folder, "in.jfr")
                source.write_bytes(recording)
                words = [{"IN": source, "OUT": Path(folder, "out")}.get(word, word) for word in job.split()]
                # The counters are not atomic.
                run = subprocess.run(
                    [command, *words, "--jobs", "1"], check=False, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
                )
                if run.returncode not in (0, 1):
                    raise SystemExit(f"`jfrkit {job}` failed: {run.stderr.decode()}")


def check_that_it_applied(merger: Path, profile: Path) -> None:
    """The compiler says nothing when a profile has other names for the functions than the build has."""
    counted = subprocess.check_output([merger, "show", f"--topn={HOTTEST_FUNCTIONS}", profile])
    names = re.findall(rb"_ZN6jfrkit[\w$.]+", counted)
    workspace = subprocess.check_output(
        ["cargo", "metadata", "--no-deps", "--format-version=1"], cwd=wheel_backend.ROOT
    )
    # The command is stripped of names, and its library is not.
    libraries = Path(json.loads(workspace)["target_directory"]).glob("*/release/deps/libjfrkit-*.rlib")
    built_since = [it.read_bytes() for it in libraries if it.stat().st_mtime > profile.stat().st_mtime]
    if not any(name in library for library in built_since for name in names):
        raise SystemExit("the build has none of the profile's hottest functions, so it did not use the profile")


def build_wheel(merger: Path, folder: Path, options: Sequence[str]) -> Path:
    """`options` are maturin's. Both builds get them, since they go into the names of functions."""
    counts, profile = folder / "counts", folder / "jfrkit.profdata"
    # With a target named, build scripts get no counters.
    options = [*options, "--target", subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()]
    # zig cannot link the counters.
    linker = ["-Clinker=cc"] if "--zig" in options else []
    unaudited = [*options, "--auditwheel", "skip"]
    train(wheel_backend.build_command(folder, unaudited, [f"-Cprofile-generate={counts}", *linker]))
    subprocess.run([merger, "merge", "-o", profile, counts], check=True)
    wheel = wheel_backend.build(folder, options, [f"-Cprofile-use={profile}"])
    check_that_it_applied(merger, profile)
    return wheel
