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
    Comparison("sandbox against Lua 5.4", "wasm", ("lua",)),
    Comparison("sandbox against LuaJIT", "wasm", ("luajit",)),
    Comparison("sandbox against the faster wasm peer", "wasm", ("wasmoon", "quickjs")),
    Comparison("native against Lua 5.4", "native", ("lua",)),
    Comparison("native against LuaJIT -joff", "native", ("joff",)),
    Comparison("native against Luau", "native", ("luau",)),
    Comparison("compiled code against the sandbox", COMPILED_CODE, ("wasm",)),
    Comparison("compiled code against LuaJIT", COMPILED_CODE, ("luajit",)),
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
