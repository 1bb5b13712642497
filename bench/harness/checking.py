"""Lines a second through parsing, checking and lowering."""

import tempfile
from pathlib import Path

from .large_program import large_program
from .markdown import table
from .measure import BenchError
from .plan import Plan
from .programs import IDLE, Program


def row(plan: Plan, program: Program) -> list[str]:
    lines = program.path.read_text().count("\n")
    cells, answers = [f"{lines:,} lines"], set()
    for runner in plan.evaluators:
        idle = min(plan.seconds(runner.run(IDLE, [])) for _ in range(plan.repeats))
        samples = [runner.run(program, []) for _ in range(plan.repeats)]
        answers |= {sample.stdout for sample in samples}
        cells.append(f"{round(lines / (min(map(plan.seconds, samples)) - idle), -3):,.0f}")
    if len(answers) > 1:
        raise BenchError(f"the large program printed different answers: {answers}")
    return cells


def block(plan: Plan) -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.eph")
        for lines in (10_000, 100_000):
            path.write_text(large_program(lines))
            rows.append(row(plan, Program(path)))
    return table(["lines a second", *(runner.label for runner in plan.evaluators)], rows)
