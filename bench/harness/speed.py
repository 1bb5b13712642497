"""The tables that a race gives: times, ratios, peak memory and the cost of compiling."""

from .comparisons import means_table, measured
from .markdown import table
from .plan import Plan
from .race import COMPILED_CODE, Result

# A program counts as one that allocates if it takes Lua this far above idle.
ALLOCATING_BYTES = 4e6


def blocks(plan: Plan, results: list[Result]) -> dict[str, str]:
    found = {"peak-memory": memory_table(plan, results)}
    if tuned := [result for result in results if not result.program.untuned]:
        found["tuned"] = f"{means_table(tuned)}\n\n{times_table(plan, tuned)}"
    if untuned := [result for result in results if result.program.untuned]:
        found["untuned"] = f"{means_table(untuned)}\n\n{times_table(plan, untuned)}"
    if COMPILED_CODE in results[0].seconds:
        found["compiling"] = compiling_table(results)
    return found


def times_table(plan: Plan, results: list[Result]) -> str:
    rows = [
        [result.program.name, *(f"{result.seconds[name] * 1e3:.0f}" for name in plan.runners)]
        for result in results
    ]
    return table(["ms", *(runner.label for runner in plan.runners.values())], rows)


def ratios_table(results: list[Result]) -> str:
    pairs = measured(results)
    rows = [
        [result.program.name, *(f"{result.speedup(g.ours, *g.peers):.2f}" for g in pairs)]
        for result in results
    ]
    return table(["times as fast", *(f"{g.ours} / {','.join(g.peers)}" for g in pairs)], rows)


def memory_table(plan: Plan, results: list[Result]) -> str:
    header = ["MB above idle", *(runner.label for runner in plan.runners.values())]
    rows = [
        [result.program.name, *(f"{result.bytes_above_idle[n] / 1e6:.1f}" for n in plan.runners)]
        for result in results
    ]
    if {"lua", "auto"} <= plan.runners.keys():
        header += ["share of Lua's"]
        for row, result in zip(rows, results, strict=True):
            lua = result.bytes_above_idle["lua"]
            ours = result.bytes_above_idle["auto"]
            row.append(f"{ours / lua:.0%}" if lua >= ALLOCATING_BYTES else "")
    return table(header, rows)


def compiling_table(results: list[Result]) -> str:
    rows = []
    for result in results:
        compiling, gain = result.compile_seconds or 0, result.speedup(COMPILED_CODE, "wasm")
        # A run of t seconds on the evaluator takes compiling + t / gain when compiled.
        pays = f"{compiling / (1 - 1 / gain) * 1e3:.0f}" if gain > 1 else "never"
        running = f"{result.seconds[COMPILED_CODE] * 1e3:.0f}"
        rows.append([result.program.name, f"{compiling * 1e3:.0f}", running, f"{gain:.2f}x", pays])
    header = ["program", "compiling, ms", "running, ms", "against the evaluator", "pays from, ms"]
    return table(header, rows)
