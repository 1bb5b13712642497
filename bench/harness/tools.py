"""Builds or installs each tool on its first use, and says where it is."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

from .measure import BenchError, Command
from .programs import BENCH, ROOT


def step(command: Command, folder: Path) -> None:
    print("$", *command, file=sys.stderr)
    subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)


def cargo_build(folder: Path, *options: str) -> Path:
    """Builds for release, and gives the folder of the results."""
    target = folder / "target"
    step(["cargo", "build", "--release", "--locked", "--target-dir", target, *options], folder)
    return target / "release"


@functools.cache
def debian(program: str, package: str) -> str:
    if not shutil.which(program):
        if not shutil.which("apt-get"):
            raise BenchError(f"{program} is missing: install it (Debian's package is {package})")
        as_root = [] if os.geteuid() == 0 else ["sudo"]
        step([*as_root, "apt-get", "update"], ROOT)
        step([*as_root, "apt-get", "install", "--yes", package], ROOT)
    return program


@functools.cache
def ephapax() -> Path:
    return cargo_build(ROOT, "--workspace") / "ephapax"


@functools.cache
def jq() -> Path:
    """Debian's is older."""
    program = BENCH / ".jq" / "bin" / "jq"
    if not program.exists():
        if not (conda := next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)):
            raise BenchError("jq 1.8 comes from conda-forge, which needs micromamba or conda")
        channel = ["--override-channels", "--channel", "conda-forge"]
        step([conda, "create", "--yes", "--prefix", BENCH / ".jq", *channel, "jq=1.8"], BENCH)
    return program


@functools.cache
def luau() -> Path:
    return cargo_build(BENCH / "luau") / "luau-runner"


def npm_build(folder: Path) -> Path:
    """Installs and builds a package, and gives the folder of the results."""
    if not shutil.which("npm"):
        raise BenchError(f"{folder} needs Node 20 or later, and npm")
    step(["npm", "ci", "--silent"], folder)
    step(["npm", "run", "--silent", "build"], folder)
    return folder / "dist"


@functools.cache
def node_scripts() -> Path:
    return npm_build(BENCH / "node")


def wasm_peers() -> Command:
    # By default an interpreter's loop, entered once, would stay in V8's slower first tier.
    return ["node", "--no-liftoff", "--no-wasm-lazy-compilation", node_scripts() / "run.js"]


@functools.cache
def python_with_monty() -> Path:
    python = BENCH / ".venv" / "bin" / "python"
    if not python.exists():
        step([sys.executable, "-m", "venv", ".venv"], BENCH)
    step([python, "-m", "pip", "install", "--quiet", "--requirement", "requirements.txt"], BENCH)
    return python
