"""What a call through the JavaScript package costs, from bench/node/calls.ts."""

import json
from statistics import median

from . import tools
from .markdown import table
from .measure import measure
from .plan import Plan
from .programs import ROOT

CALL_GOAL_US = 50
STALL_GOAL_MS = 20


def against(goal: int, name: str, figure: float) -> list[str]:
    """The cells of a figure, with its goal unless it is a peer's."""
    if not name.startswith("ephapax"):
        return [f"{figure:.1f}", "", ""]
    return [f"**{figure:.1f}**", f"at most {goal}", "yes" if figure <= goal else "no"]


def block(plan: Plan) -> str:
    package = tools.npm_build(ROOT / "bindings" / "javascript") / "index.js"
    script = tools.node_scripts() / "calls.js"
    found = json.loads(measure(["node", "--expose-gc", script, package, str(plan.repeats)]).stdout)
    each = [
        [name, *against(CALL_GOAL_US, name, median(costs))] for name, costs in found["each"].items()
    ]
    overlapping = [
        [
            name,
            f"{median(run['total'] for run in runs):.0f}",
            *against(STALL_GOAL_MS, name, max(run["stall"] for run in runs)),
        ]
        for name, runs in found["overlapping"].items()
    ]
    at_once = [f"{found['calls']:,} calls at once", "total ms", "longest stall, ms", "goal", "met"]
    return f"{table(['one call', 'µs', 'goal', 'met'], each)}\n\n{table(at_once, overlapping)}"
