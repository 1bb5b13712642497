"""What the Rust library costs for each request, from host/benches/embedding.rs."""

import os
import re
import subprocess

from . import tools
from .markdown import table
from .measure import BenchError
from .plan import Plan
from .programs import ROOT


def block(_: Plan) -> str:
    command = ["cargo", "bench", "--locked", "--workspace", "--bench", "embedding"]
    environment = os.environ | {"MONTY_PYTHON": str(tools.python_with_monty())}
    output = subprocess.check_output(command, cwd=ROOT, env=environment, text=True)
    costs = re.findall(r"^\| (.+) \| ([\d.]+) \|$", output, re.MULTILINE)
    if not costs:
        raise BenchError("the embedding benchmark printed no figures")
    return table(["step", "µs"], [list(row) for row in costs])
