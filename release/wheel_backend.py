"""Builds the one wheel that holds both Python's module and the command, as `pip install .` asks for it.

maturin builds either of the two. So it first makes a wheel of the command, which is unpacked into the second's data.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
# As `data` in pyproject.toml says.
SCRIPTS = ROOT / "target/wheel-data/scripts"


def _maturin(project: Path, folder: Path, options: Sequence[str], rust_flags: Sequence[str]) -> Path:
    # pip puts the one that it installs for a build on the path, and an environment that is not active has its own.
    maturin = shutil.which("maturin") or Path(sys.executable).with_name("maturin")
    environment = os.environ | {"MATURIN_NO_MISSING_BUILD_BACKEND_WARNING": "1"}
    if rust_flags:
        environment["CARGO_ENCODED_RUSTFLAGS"] = "\x1f".join([*os.environ.get("RUSTFLAGS", "").split(), *rust_flags])
    subprocess.run([maturin, "build", "--release", "--out", folder, *options], cwd=project, env=environment, check=True)
    [wheel] = folder.glob("*.whl")
    return wheel


def build_command(folder: Path, options: Sequence[str], rust_flags: Sequence[str]) -> Path:
    with (
        tempfile.TemporaryDirectory() as temporary,
        zipfile.ZipFile(_maturin(ROOT / "inspector", Path(temporary), options, rust_flags)) as wheel,
    ):
        [name] = (name for name in wheel.namelist() if ".data/scripts/" in name)
        command = folder / Path(name).name
        command.write_bytes(wheel.read(name))
    command.chmod(0o755)
    return command


def build(folder: Path, options: Sequence[str], command_flags: Sequence[str] = ()) -> Path:
    """`options` are maturin's, and `command_flags` the compiler's for the command."""
    shutil.rmtree(SCRIPTS, ignore_errors=True)
    SCRIPTS.mkdir(parents=True)
    build_command(SCRIPTS, options, command_flags)
    with tempfile.TemporaryDirectory() as temporary:
        return Path(shutil.copy(_maturin(ROOT, Path(temporary), options, []), folder))


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    return build(Path(wheel_directory), ["--compatibility", "linux"] if sys.platform == "linux" else []).name


def build_sdist(sdist_directory: str, config_settings: Mapping[str, Any] | None = None) -> str:
    """The committed files, since a wheel needs most of the workspace."""
    version = next(it for it in (ROOT / "Cargo.toml").read_text().splitlines() if it.startswith("version")).split('"')[
        1
    ]
    name = f"jfrkit-{version}"
    facts = f"--add-virtual-file={name}/PKG-INFO:Metadata-Version: 2.2\nName: jfrkit\nVersion: {version}\n"
    archive = Path(sdist_directory, f"{name}.tar.gz").resolve()
    subprocess.run(["git", "archive", f"--prefix={name}/", facts, "-o", archive, "HEAD"], cwd=ROOT, check=True)
    return archive.name
