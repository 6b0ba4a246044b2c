import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RECORDINGS = ROOT / "fixtures/recordings"
SHOP, OLD_SHOP, STUCK = (RECORDINGS / f"{name}.jfr" for name in ("shop-jdk25", "shop-jdk11", "stuck-jdk25"))
BASE, HEAD = (RECORDINGS / f"catalog-{name}.jfr.gz" for name in ("base", "regex"))
# The one that the wheel installed.
COMMAND = str(Path(sys.executable).with_name("jfrkit"))


def command(*words):
    run = subprocess.run([COMMAND, *words], capture_output=True, text=True, check=False)
    assert run.returncode != 2, run.stderr
    return run.stdout


def command_json(*words):
    return json.loads(command(*words, "--format", "json"))


def command_rows(*words):
    return [json.loads(line) for line in command("convert", "--to", "jsonl", *words).splitlines()]
