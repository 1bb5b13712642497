"""The standard library in the default backend beside Python's, at two sizes.

A workload is `NAME.eph` and `NAME.py` in bench/library. Both read standard input, and must print
the same.
"""

import datetime
import platform
import random
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .markdown import table
from .measure import BenchError, Command, measure
from .plan import Plan
from .programs import BENCH
from .runners import LIMITS


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    # Makes one line of the input, without its line break.
    line: Callable[[random.Random], str]
    lines: int = 1_000_000
    header: str = ""


def amount(pick: random.Random) -> str:
    return f"{pick.randrange(-100, 10_000)}.{pick.randrange(100):02d}"


def date(pick: random.Random) -> str:
    return str(datetime.date(1990, 1, 1) + datetime.timedelta(pick.randrange(20_000)))


def log_line(pick: random.Random) -> str:
    """About 100 bytes."""
    user = f"{pick.choice(['ada', 'bruno', 'carmen'])}@example.{pick.choice(['com'] + ['org'] * 9)}"
    path = f"/api/{pick.choice(['orders', 'users', 'invoices'])}/{pick.randrange(100_000)}"
    status = pick.choice([200] * 7 + [404, 500, 503])
    note = pick.choice(["served from the cache"] * 18 + ["upstream timeout", "connection reset"])
    request = f"{pick.choice(['GET', 'GET', 'POST'])} {path} {status} {pick.randrange(900)}ms"
    return f"{date(pick)} 10.0.{pick.randrange(256)}.{pick.randrange(256)} {user} {request} {note}"


def order(pick: random.Random) -> str:
    """About 100 bytes."""
    customer = pick.randrange(100_000)
    note = pick.choice(["", "leave it at the front door", '"ring twice, then wait"', "fragile"])
    cells = [
        pick.randrange(10**9),
        date(pick),
        f"customer-{customer},customer-{customer}@example.com",
        pick.choice(["Porto", "Lyon", "São Paulo", "Rotterdam", "Kraków"]),
        f"SKU-{pick.randrange(100_000):05d},{pick.randint(1, 9)},{pick.randrange(10_000)}",
        pick.choice(["true", "true", "false"]),
        note,
    ]
    return ",".join(map(str, cells))


ORDER_HEADER = "id,day,customer,email,city,sku,count,cents,paid,note\n"


def instant(pick: random.Random) -> str:
    clock = datetime.time(pick.randrange(24), pick.randrange(60), pick.randrange(60))
    return f"{date(pick)}T{clock}{pick.choice(['Z', '.250Z', '+01:00', '-05:00'])}"


WORKLOADS = [
    Workload("decimal_total", "a sum of decimals", amount),
    Workload("decimal_sums", "sums of decimals, with rounded tax", amount),
    Workload("dates", "reading dates", date),
    Workload("times", "reading times", instant),
    Workload("pattern_search", "four pattern searches", log_line, 1_050_000),
    Workload("csv_orders", "reading CSV", order, header=ORDER_HEADER),
]


def best_times(plan: Plan, workload: Workload, lines: int) -> tuple[float, float]:
    """Ours and Python's, in seconds."""
    program, pick = BENCH / "library" / workload.name, random.Random(1)
    commands: list[Command] = [
        [plan.binary(), "run", *LIMITS, "--memory", "1GiB", program.with_suffix(".eph")],
        [sys.executable, "-I", program.with_suffix(".py")],
    ]
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "input")
        with text.open("w") as file:
            file.write(workload.header)
            file.writelines(f"{workload.line(pick)}\n" for _ in range(lines))
        turns = [[measure(it, stdin=text) for it in commands] for _ in range(plan.repeats)]
    if len({sample.stdout for turn in turns for sample in turn}) > 1:
        raise BenchError(f"{workload.name}.eph and {workload.name}.py print different answers")
    ours, python = (min(map(plan.seconds, samples)) for samples in zip(*turns, strict=True))
    return ours, python


def row(plan: Plan, workload: Workload, lines: int) -> list[str]:
    ours, python = best_times(plan, workload, lines)
    times = [f"{ours * 1e3:.0f}", f"{python * 1e3:.0f}", f"{python / ours:.2f}x"]
    return [workload.title, f"{lines:,}", *times]


def block(plan: Plan) -> str:
    rows = [row(plan, it, lines) for it in WORKLOADS for lines in (it.lines // 10, it.lines)]
    python = f"Python {platform.python_version()}, ms"
    return table(["whole process", "lines", "default, ms", python, "times as fast"], rows)
