"""What a call through the JavaScript package costs, from bench/node/calls.ts."""

import json
from statistics import median

from . import tools
from .markdown import table
from .measure import measure
from .plan import Plan
from .programs import ROOT


def block(plan: Plan) -> str:
    package = tools.npm_build(ROOT / "bindings" / "javascript") / "index.js"
    script = tools.node_scripts() / "calls.js"
    found = json.loads(measure(["node", "--expose-gc", script, package, str(plan.repeats)]).stdout)
    each = [[name, f"{median(costs):.1f}"] for name, costs in found["each"].items()]
    overlapping = [
        [
            name,
            f"{median(run['total'] for run in runs):.0f}",
            f"{max(run['stall'] for run in runs):.1f}",
        ]
        for name, runs in found["overlapping"].items()
    ]
    at_once = [f"{found['calls']:,} calls at once", "total ms", "longest stall, ms"]
    return f"{table(['one call', 'µs'], each)}\n\n{table(at_once, overlapping)}"
