"""Slow host calls side by side, and the cost of resuming a run, from host/benches/tools.rs."""

import subprocess

from .markdown import table
from .plan import Plan
from .programs import ROOT


def block(_: Plan) -> str:
    command = ["cargo", "bench", "--locked", "--workspace", "--bench", "tools"]
    header, _rule, *rows = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    return table(cells(header), [cells(row) for row in rows])


def cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip("|").split("|")]
