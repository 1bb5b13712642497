"""Builds Ephapax and its peers, measures them, and writes docs/performance.md and its chart.

A run that is narrowed by --programs, --runners, --cpu-time or --quick only prints its tables.
"""

import argparse
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from . import (
    checking,
    chromium,
    each,
    instance,
    library,
    node_calls,
    recursion,
    speed,
    startup,
    streams,
    tool_calls,
    tools,
)
from .chart import chart
from .comparisons import means_table
from .markdown import fill
from .measure import BenchError
from .plan import Plan
from .programs import ROOT, programs_in
from .race import race
from .runners import all_runners

SECTIONS: dict[str, Callable[[Plan], str]] = {
    "recursion": recursion.block,
    "checking": checking.block,
    "startup": startup.block,
    "each": each.block,
    "library": library.block,
    "streams": streams.block,
    "instance": instance.block,
    "tool-calls": tool_calls.block,
    "node-calls": node_calls.block,
    "chromium": chromium.block,
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)

    def choose(option: str, names: Iterable[str]) -> None:
        known = list(names)

        def chosen(text: str) -> list[str]:
            if unknown := set(text.split(",")) - set(known):
                raise argparse.ArgumentTypeError(f"{min(unknown)} is not one of {', '.join(known)}")
            return text.split(",")

        parser.add_argument(option, type=chosen, metavar="A,B", help=f"of {', '.join(known)}")

    choose("--sections", ["speed", *SECTIONS])
    choose("--programs", (program.name for program in programs_in("programs")))
    choose("--runners", all_runners(tools.ephapax))
    parser.add_argument("--repeats", type=int, metavar="N", help="best of N runs (default 3)")
    parser.add_argument("--binary", type=Path, help="measure this ephapax, and build none")
    parser.add_argument("--cpu-time", action="store_true", help="steadier on a busy machine")
    parser.add_argument(
        "--quick", action="store_true", help="ratios only: one run, CPU time, auto,lua,luajit"
    )
    options = parser.parse_args()
    if options.repeats is not None and options.repeats < 1:
        parser.error("--repeats must be at least 1")
    return options


def make_plan(options: argparse.Namespace) -> Plan:
    binary = options.binary.resolve if options.binary else tools.ephapax
    runners = all_runners(binary)
    names = options.runners or (["auto", "lua", "luajit"] if options.quick else runners)
    programs = programs_in("programs")
    return Plan(
        binary=binary,
        programs=[p for p in programs if not options.programs or p.name in options.programs],
        runners={name: runner for name, runner in runners.items() if name in names},
        repeats=options.repeats or (1 if options.quick else 3),
        cpu_time=options.cpu_time or options.quick,
    )


def machine(plan: Plan) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
    clock = " --cpu-time" if plan.cpu_time else ""
    return f"Measured on {cores}, under Linux, with `bench/run --repeats {plan.repeats}{clock}`."


def report(plan: Plan, sections: list[str], docs: Path | None) -> None:
    """Prints each section as soon as it is measured, and writes it to `docs` if that is given."""

    def publish(blocks: dict[str, str]) -> None:
        print(*blocks.values(), sep="\n\n", end="\n\n", flush=True)
        if docs:
            fill(docs / "performance.md", blocks)

    if "speed" in sections:
        results = race(plan)
        publish({"machine": machine(plan), **speed.blocks(plan, results)})
        if docs:
            untuned = [result for result in results if result.program.untuned]
            (docs / "performance.svg").write_text(chart(plan, untuned))
            fill(docs / "performance.md", {"chart": "![Speed against Lua 5.4](performance.svg)"})
    for name, block in SECTIONS.items():
        if name in sections:
            publish({name: block(plan)})


def main() -> None:
    options = parse_options()
    plan = make_plan(options)
    narrowed = options.programs or options.runners or options.cpu_time
    # These are measured in the libraries, which an existing binary cannot show.
    left_out = ["instance", "tool-calls", "node-calls", "chromium"] if options.binary else []
    others = [name for name in SECTIONS if name not in left_out]
    sections = options.sections or ["speed", *([] if options.programs else others)]
    try:
        tools.debian("/usr/bin/time", "time")
        if options.quick:
            results = race(plan)
            print(speed.ratios_table(results), means_table(results), sep="\n\n")
        else:
            report(plan, sections, None if narrowed else ROOT / "docs")
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
