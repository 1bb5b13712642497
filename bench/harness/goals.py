"""The speeds that we aim for, and whether a run met them."""

from dataclasses import dataclass

from .markdown import table, verdict
from .race import COMPILED_CODE, Result, mean_speedup

FIRST_FIVE = ("calls", "collatz", "trees", "queens", "mandelbrot")


@dataclass(frozen=True)
class Goal:
    title: str
    ours: str
    peers: tuple[str, ...]
    mean: float
    floor: float | None = None
    only: tuple[str, ...] = ()


GOALS = [
    Goal("native against Lua 5.4", "native", ("lua",), 2.5, 1.2),
    Goal("native against LuaJIT -joff", "native", ("joff",), 1.5),
    Goal("native against Luau", "native", ("luau",), 1.5),
    Goal("sandbox against the faster wasm peer", "wasm", ("wasmoon", "quickjs"), 2.5, 1.5),
    Goal("sandbox against Lua 5.4", "wasm", ("lua",), 1.5, 0.8),
    Goal("compiled code against the sandbox", COMPILED_CODE, ("wasm",), 3, 1),
    Goal("compiled code against LuaJIT", COMPILED_CODE, ("luajit",), 1.2),
    Goal("native against Lua 5.4, core five", "native", ("lua",), 2, only=FIRST_FIVE),
    Goal("sandbox against Lua 5.4, core five", "wasm", ("lua",), 1.2, only=FIRST_FIVE),
]


def measured_goals(results: list[Result]) -> list[Goal]:
    names = {result.program.name for result in results}
    return [
        goal
        for goal in GOALS
        if {goal.ours, *goal.peers} <= results[0].seconds.keys() and names.issuperset(goal.only)
    ]


def goals_table(results: list[Result]) -> str:
    rows = []
    for goal in measured_goals(results):
        counted = [r for r in results if not goal.only or r.program.name in goal.only]
        mean = mean_speedup(counted, goal.ours, *goal.peers)
        worst, name = min((r.speedup(goal.ours, *goal.peers), r.program.name) for r in counted)
        aim = f"{goal.mean}x" + (f", none below {goal.floor}x" if goal.floor else "")
        met = mean >= goal.mean and worst >= (goal.floor or 0)
        rows.append([goal.title, f"**{mean:.2f}x**", f"{worst:.2f}x ({name})", aim, verdict(met)])
    return table(["times as fast", "geometric mean", "worst", "goal", "met"], rows)
