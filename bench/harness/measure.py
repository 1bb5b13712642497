"""Runs one command, and takes its time and peak resident memory."""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


class BenchError(Exception):
    """Something is missing, failed or gave a wrong answer, so no figure can be trusted."""


@dataclass(frozen=True)
class Sample:
    wall: float
    cpu: float
    peak_bytes: int
    stdout: bytes
    stderr: str


def measure(command: Command, status: int = 0, stdin: Path = Path(os.devnull)) -> Sample:
    """Runs `command` on the file `stdin`. It must exit with `status`."""
    with tempfile.TemporaryDirectory() as folder:
        out, err, peak = (Path(folder, name) for name in ("out", "err", "peak"))
        # A child's peak starts at its parent's size, so the parent must be as small as GNU time.
        timed = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={peak}", *command]
        with stdin.open("rb") as given, out.open("wb") as stdout, err.open("wb") as stderr:
            start = time.perf_counter()
            child = subprocess.Popen(timed, stdin=given, stdout=stdout, stderr=stderr)
            _, outcome, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(outcome)
        errors = err.read_text(errors="replace")
        if child.returncode != status:
            words = " ".join(map(str, command))
            raise BenchError(f"{words} exited with {child.returncode}:\n{errors[:2000]}")
        cpu = usage.ru_utime + usage.ru_stime
        return Sample(wall, cpu, int(peak.read_text()) * 1024, out.read_bytes(), errors)


def wall_time(command: Command) -> float:
    """The time alone, with no process in between: for runs of a few milliseconds."""
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start
