"""What the Rust library costs for each request, from host/benches/embedding.rs."""

import os
import re
import subprocess

from . import tools
from .markdown import table, verdict
from .measure import BenchError
from .plan import Plan
from .programs import ROOT

FRESH = "wasm: fresh instance and a small call"
# The most that FRESH may cost, as a multiple of another row.
GOALS = {
    "bare wasmtime instantiation of the guest, default settings": 3,
    "fresh Monty session and a small call": 0.5,
}


def tables(output: str) -> str:
    costs = dict(re.findall(r"^\| (.+) \| ([\d.]+) \|$", output, re.MULTILINE))
    if missing := {FRESH, *GOALS} - costs.keys():
        raise BenchError(f"the embedding benchmark did not print: {min(missing)}")
    ratios = []
    for name, most in GOALS.items():
        ratio = float(costs[FRESH]) / float(costs[name])
        ratios.append([name, f"**{ratio:.2f}x**", f"at most {most}x", verdict(ratio <= most)])
    return "\n\n".join(
        [
            table(["step", "µs"], [list(row) for row in costs.items()]),
            table(["a fresh sandboxed instance and call, against", "cost", "goal", "met"], ratios),
        ]
    )


def block(_: Plan) -> str:
    command = ["cargo", "bench", "--locked", "--workspace", "--bench", "embedding"]
    environment = os.environ | {"MONTY_PYTHON": str(tools.python_with_monty())}
    return tables(subprocess.check_output(command, cwd=ROOT, env=environment, text=True))
