"""Peak resident memory of deep recursion, from the programs in bench/memory."""

from .markdown import table
from .measure import BenchError
from .plan import Plan
from .programs import IDLE, Program, programs_in
from .runners import Runner


def peak_bytes(plan: Plan, runner: Runner, program: Program) -> int:
    trap = program.directive("trap")
    samples = [runner.run(program, [], status=1 if trap else 0) for _ in range(plan.repeats)]
    for sample in samples:
        if sample.stdout != (program.expected or b"") or "".join(trap) not in sample.stderr:
            raise BenchError(f"{program.name} on {runner.name} gave the wrong answer")
    return min(sample.peak_bytes for sample in samples)


def block(plan: Plan) -> str:
    idle = {runner: peak_bytes(plan, runner, IDLE) for runner in plan.evaluators}
    rows = []
    for program in programs_in("memory"):
        peaks = [max(0, peak_bytes(plan, runner, program) - idle[runner]) / 1e6 for runner in idle]
        rows.append([program.title, *(f"{peak:.1f}" for peak in peaks)])
    return table(["MB above idle", *(runner.label for runner in idle)], rows)
