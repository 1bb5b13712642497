"""The time from starting the command to its answer."""

from statistics import median

from .markdown import table
from .measure import Command, wall_time
from .plan import Plan


def block(plan: Plan) -> str:
    commands: dict[str, Command] = {
        "ephapax eval 1": [plan.binary(), "eval", "1"],
        "ephapax eval --backend native 1": [plan.binary(), "eval", "--backend", "native", "1"],
        "/usr/bin/python3 -S -c pass": ["/usr/bin/python3", "-S", "-c", "pass"],
    }
    turns = [
        {name: wall_time(command) for name, command in commands.items()}
        for _ in range(30 * plan.repeats)
    ]
    rows = [[f"`{name}`", f"{median(t[name] for t in turns) * 1e3:.1f}"] for name in commands]
    return table(["command", "median, ms"], rows)
