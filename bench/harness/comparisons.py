"""Which of our backends is compared with which peers, and the table of their mean ratios."""

from dataclasses import dataclass

from .markdown import table
from .race import COMPILED_CODE, Result, mean_speedup


@dataclass(frozen=True)
class Comparison:
    title: str
    ours: str
    peers: tuple[str, ...]


COMPARISONS = [
    Comparison("default against LuaJIT", "auto", ("luajit",)),
    Comparison("default against Lua 5.4", "auto", ("lua",)),
    Comparison("default against the faster wasm peer", "auto", ("wasmoon", "quickjs")),
    Comparison("compiled code against LuaJIT", COMPILED_CODE, ("luajit",)),
    Comparison("the wasm evaluator against Lua 5.4", "wasm", ("lua",)),
    Comparison("the wasm evaluator against the native one", "wasm", ("native",)),
    Comparison("the native evaluator against Luau", "native", ("luau",)),
]


def measured(results: list[Result]) -> list[Comparison]:
    return [it for it in COMPARISONS if {it.ours, *it.peers} <= results[0].seconds.keys()]


def means_table(results: list[Result]) -> str:
    rows = []
    for it in measured(results):
        mean = mean_speedup(results, it.ours, *it.peers)
        worst, name = min((r.speedup(it.ours, *it.peers), r.program.name) for r in results)
        rows.append([it.title, f"**{mean:.2f}x**", f"{worst:.2f}x ({name})"])
    return table(["times as fast", "geometric mean", "worst"], rows)
