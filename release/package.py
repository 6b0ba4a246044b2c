#!/usr/bin/env python3
"""Builds the wheel and the archive of the command for this system, with their checksums, and tries the wheel.

It needs Rust and the packages in requirements.txt beside it.
"""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import training
import wheel_backend

ROOT = Path(__file__).resolve().parent.parent
IS_WINDOWS = sys.platform == "win32"
# That of RHEL 7.
OLDEST_GLIBC = "manylinux_2_17"
COMPLETIONS = {"bash": "jfrkit.bash", "zsh": "_jfrkit", "fish": "jfrkit.fish", "powershell": "jfrkit.ps1"}


def build_wheel(folder: Path, for_old_glibc: bool, with_profile: bool) -> Path:
    own = ["--compatibility", "linux"] if sys.platform == "linux" else []
    options = ["--zig", "--compatibility", OLDEST_GLIBC] if for_old_glibc and own else own
    # maturin looks for zig in the `python3` on the path.
    os.environ["CARGO_ZIGBUILD_PYTHON_PATH"] = sys.executable
    if IS_WINDOWS:
        # Without it, Windows needs Visual C++'s runtime.
        os.environ["RUSTFLAGS"] = "-C target-feature=+crt-static"
    if with_profile and (merger := training.find_merger()):
        return training.build_wheel(merger, folder, options)
    if with_profile:
        print("This Rust has no llvm-tools, so the command is built without a profile.", file=sys.stderr)
    return wheel_backend.build(folder, options)


def install(wheel: Path, folder: Path) -> Path:
    """The command, installed in a new environment without Rust on its path, once it and the package have read a recording."""
    venv.create(folder, with_pip=True)
    scripts = folder / ("Scripts" if IS_WINDOWS else "bin")
    bare = os.environ | {"PATH": str(scripts)}
    pip = [str(scripts / "python"), "-m", "pip", "--disable-pip-version-check", "--quiet"]
    subprocess.run([*pip, "install", "--no-index", str(wheel)], env=bare, check=True)
    command = scripts / ("jfrkit.exe" if IS_WINDOWS else "jfrkit")
    recording = ROOT / "fixtures/recordings/shop-jdk25.jfr"
    events = json.loads(subprocess.check_output([command, "print", "--json", recording], env=bare))
    if not any(event["type"] == "shop.Request" for event in events["recording"]["events"]):
        sys.exit(f"{wheel.name} did not convert {recording.name}")
    count = "import jfrkit, sys; print(jfrkit.open(sys.argv[1]).summary().counts['shop.Request'])"
    subprocess.run([scripts / "python", "-c", count, recording], env=bare, check=True, stdout=subprocess.DEVNULL)
    return command


def build_archive(command: Path, name: str, folder: Path) -> Path:
    contents = folder / name
    (contents / "completions").mkdir(parents=True)
    for file in [command, ROOT / "README.md", *ROOT.glob("LICENSE-*")]:
        shutil.copy(file, contents)
    shutil.copytree(ROOT / "docs", contents / "docs")
    for shell, file_name in COMPLETIONS.items():
        (contents / "completions" / file_name).write_bytes(subprocess.check_output([command, "completions", shell]))
    subprocess.run([command, "man", "-o", contents / "man1"], check=True)
    return Path(shutil.make_archive(str(contents), "zip" if IS_WINDOWS else "gztar", folder, name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "target/package")
    parser.add_argument("--own-glibc", action="store_true", help="link against this machine's, as `cargo build` does")
    parser.add_argument("--no-profile", action="store_true", help="build the command once, and not twice")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        wheel = build_wheel(folder, for_old_glibc=not args.own_glibc, with_profile=not args.no_profile)
        _, version, *_, platforms = wheel.stem.split("-")
        archive = build_archive(install(wheel, folder / "venv"), f"jfrkit-{version}-{platforms.split('.')[0]}", folder)
        args.out.mkdir(parents=True, exist_ok=True)
        for file in (wheel, archive):
            digest = hashlib.sha256(file.read_bytes()).hexdigest()
            (args.out / f"{file.name}.sha256").write_bytes(f"{digest}  {file.name}\n".encode())
            print(shutil.copy(file, args.out))


if __name__ == "__main__":
    main()
