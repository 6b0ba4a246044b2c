#!/usr/bin/env python3
"""Measures what `jfrkit record` costs a saturated Tomcat, beside the JDK's `default` and `profile` settings.

One server runs throughout, and the settings take turns, so that all meet the same machine. It needs Debian's
apache2-utils, libgoogle-gson-java, libtomcat10-embed-java and libjakarta-annotation-api-java.
"""

import argparse
import contextlib
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

JARS = [f"/usr/share/java/{name}.jar" for name in ("gson", "tomcat10-embed-core", "jakarta-annotation-api")]
SETTINGS = ("none", "default", "profile", "jfrkit")
CLIENTS = 32
WARM_UP_SECONDS = 20
# Starting a recording sets off some compiling, which is no lasting cost.
SETTLING_SECONDS = 0.7
MEASURED_SECONDS = 1.0


@contextlib.contextmanager
def recording(settings: str, pid: int, jfrkit: str, jdk: Path, folder: str) -> Iterator[None]:
    def jcmd(*words: str) -> None:
        if settings != "none":
            subprocess.run([jdk / "bin/jcmd", str(pid), *words, "name=timed"], stdout=subprocess.DEVNULL, check=True)

    if settings == "jfrkit":
        # Of its thread dumps, one falls within the second that is measured. By default one in six seconds has one.
        command = [jfrkit, "record", str(pid), "--for", "6s", "-o", f"{folder}/out.jfr"]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as recorder:
            assert recorder.stderr and b"recording" in recorder.stderr.readline()
            yield
            recorder.terminate()
            recorder.communicate()
    else:
        jcmd("JFR.start", f"settings={settings}")
        yield
        jcmd("JFR.stop")


def throughput(server: "subprocess.Popen[bytes]") -> float:
    def served() -> tuple[int, float]:
        assert server.stdin and server.stdout
        server.stdin.write(b".")
        return int(server.stdout.readline()), time.perf_counter()

    time.sleep(SETTLING_SECONDS)
    before, start = served()
    time.sleep(MEASURED_SECONDS)
    after, end = served()
    return (after - before) / (end - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jfrkit")
    parser.add_argument("--jdk", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=40)
    args = parser.parse_args()
    rates: dict[str, list[float]] = {settings: [] for settings in SETTINGS}
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        source = Path(__file__).parent / "../fixtures/programs/Storefront.java"
        java = [args.jdk / "bin/java", "-Xms512m", "-Xmx512m", "-cp", ":".join(JARS), source, folder]
        pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
        server = stack.enter_context(subprocess.Popen(java, bufsize=0, stdin=pipe, stdout=pipe, stderr=nothing))
        assert server.stdout
        address = f"127.0.0.1:{int(server.stdout.readline())}/"
        load = subprocess.Popen(["ab", "-qk", "-n", "30000000", "-c", str(CLIENTS), address], stdout=nothing)
        stack.callback(load.kill)
        # The first recording decides the depth of the stacks.
        with recording("jfrkit", server.pid, args.jfrkit, args.jdk, folder):
            time.sleep(WARM_UP_SECONDS)
        for _ in range(args.rounds):
            for settings in random.sample(SETTINGS, len(SETTINGS)):
                with recording(settings, server.pid, args.jfrkit, args.jdk, folder):
                    rates[settings].append(throughput(server))
    usual = statistics.mean(rates["none"])
    print(f"{usual:.0f} requests a second without a recording")
    for settings in SETTINGS[1:]:
        losses = [(plain - rate) / usual for plain, rate in zip(rates["none"], rates[settings], strict=True)]
        error = statistics.stdev(losses) / len(losses) ** 0.5
        print(f"{settings:8} costs {statistics.mean(losses):5.1%}, with a standard error of {error:.1%}")


if __name__ == "__main__":
    main()
