"""Runs every program on every runner, in turns, and checks that the answers agree."""

import math
import sys
from dataclasses import dataclass, field
from statistics import geometric_mean

from .measure import BenchError
from .plan import Plan
from .programs import IDLE, Program

Figures = dict[str, float]
"""One figure for each runner's name."""

# The compiled backend's time less its time for compiling: not a runner, but used like one.
COMPILED_CODE = "compiled code"


@dataclass
class Result:
    program: Program
    seconds: Figures = field(default_factory=dict)
    bytes_above_idle: Figures = field(default_factory=dict)
    compile_seconds: float | None = None

    def speedup(self, ours: str, *peers: str) -> float:
        """How many times as fast as the fastest of `peers`."""
        return min(self.seconds[peer] for peer in peers) / self.seconds[ours]


def mean_speedup(results: list[Result], ours: str, *peers: str) -> float:
    return geometric_mean(result.speedup(ours, *peers) for result in results)


def race(plan: Plan) -> list[Result]:
    idle: Figures = {
        name: min(runner.run(IDLE, []).peak_bytes for _ in range(2))
        for name, runner in plan.runners.items()
    }
    results = [Result(program) for program in plan.programs]
    answers = {program: program.expected for program in plan.programs}
    for turn in range(plan.repeats):
        for result in results:
            program = result.program
            print(f"run {turn + 1} of {plan.repeats}: {program.name}", file=sys.stderr)
            for name, runner in plan.runners.items():
                if runner.in_node and turn % 3:
                    continue
                sample = runner.run(program, program.args)
                answer = answers[program] = answers[program] or sample.stdout
                if sample.stdout != answer:
                    got, want = sample.stdout[:200], answer[:200]
                    raise BenchError(f"{program.name} on {name} printed {got!r}, not {want!r}")
                keep_least(result.seconds, name, plan.seconds(sample))
                keep_least(result.bytes_above_idle, name, max(0, sample.peak_bytes - idle[name]))
    if {"compiled", "wasm"} <= plan.runners.keys():
        for result in results:
            set_compiling_apart(plan, result)
    return results


def keep_least(figures: Figures, name: str, figure: float) -> None:
    figures[name] = min(figures.get(name, math.inf), figure)


def set_compiling_apart(plan: Plan, result: Result) -> None:
    """At size 1 a program does almost nothing, so the backends differ only by compiling."""
    least: Figures = {}
    for _ in range(plan.repeats):
        for name in ("wasm", "compiled"):
            keep_least(least, name, plan.seconds(plan.runners[name].run(result.program, ["1"])))
    result.compile_seconds = max(0, least["compiled"] - least["wasm"])
    result.seconds[COMPILED_CODE] = max(
        result.seconds["compiled"] - result.compile_seconds, least["wasm"]
    )
