"""Everything that can run a benchmark program: our backends and their peers."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from . import tools
from .measure import Command, Sample, measure
from .programs import Program

# Far from being reached, but counted and checked like any limit.
LIMITS = ["--fuel", "1000000000000", "--output", "1GiB", "--timeout", "600s"]


@dataclass(frozen=True)
class Runner:
    name: str
    label: str
    suffix: str
    command: Callable[[], Command]
    # Such a runner measures itself, to leave Node out. It is slow, so it is repeated less.
    in_node: bool = False

    def run(self, program: Program, args: list[str], status: int = 0) -> Sample:
        sample = measure([*self.command(), program.path.with_suffix(self.suffix), *args], status)
        if not self.in_node:
            return sample
        cost = json.loads(sample.stderr.splitlines()[-1])
        return replace(sample, wall=cost["wall"], cpu=cost["cpu"], peak_bytes=cost["bytes"])


def all_runners(binary: Callable[[], Path]) -> dict[str, Runner]:
    def backend(name: str, label: str) -> Runner:
        return Runner(name, label, ".eph", lambda: [binary(), "run", "--backend", name, *LIMITS])

    def in_node(name: str, label: str, suffix: str) -> Runner:
        return Runner(name, label, suffix, lambda: [*tools.wasm_peers(), name], in_node=True)

    runners = [
        Runner("auto", "default", ".eph", lambda: [binary(), "run", *LIMITS]),
        backend("wasm", "wasm"),
        backend("native", "native"),
        backend("compiled", "compiled"),
        Runner("lua", "Lua 5.4", ".lua", lambda: [tools.debian("lua5.4", "lua5.4")]),
        Runner("luajit", "LuaJIT", ".lua", lambda: [tools.debian("luajit", "luajit")]),
        Runner("luau", "Luau", ".lua", lambda: [tools.luau()]),
        in_node("wasmoon", "wasmoon", ".lua"),
        in_node("quickjs", "QuickJS in wasm", ".js"),
    ]
    return {runner.name: runner for runner in runners}
