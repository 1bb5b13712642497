"""Programs that read standard input, beside mawk on a generated log and jq on generated orders."""

import random
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import tools
from .each import JQ, ORDERS, order
from .markdown import table
from .measure import BenchError, Command, measure
from .plan import Plan
from .programs import BENCH, ROOT
from .runners import LIMITS

REQUESTS = 2_000_000
BUSIEST = 10


@dataclass(frozen=True)
class Stream:
    program: Path
    count: int
    unit: str
    line: Callable[[int, random.Random], str]
    peer: str
    peer_command: Command
    # Whether our output and the peer's say the same.
    agree: Callable[[bytes, bytes], bool]


def request(number: int, pick: random.Random) -> str:
    url = f"/api/v1/item{pick.randrange(300)}{pick.choice(['', '?q=tea&page=2'])}"
    clock = f"09:{number // 60 % 60:02d}:{number % 60:02d}"
    method, status = pick.choice(["GET", "POST"]), pick.choice([200, 200, 200, 404, 503])
    return f"{clock} {method} {url} {status} {pick.randrange(2000)}\n"


def has_busiest(summary: bytes, totals: bytes) -> bool:
    """Under its heading, the summary has the rows of the totals with the most requests."""
    shown = [line.split() for line in summary.splitlines()[1:]]
    rows = [line.split() for line in totals.splitlines()]
    most = sorted((int(row[1]) for row in rows), reverse=True)[:BUSIEST]
    return all(row in rows for row in shown) and [int(row[1]) for row in shown] == most


def streams() -> list[Stream]:
    mawk: Command = [tools.debian("mawk", "mawk"), "-f", BENCH / "streams" / "summary.awk"]
    jq: Command = [tools.jq(), "-c", "-f", BENCH / "orders" / "bill.jq"]
    summary, dynamic = ROOT / "examples" / "log_summary.eph", BENCH / "orders" / "dynamic.eph"
    return [
        Stream(summary, REQUESTS, "lines", request, "mawk", mawk, has_busiest),
        Stream(dynamic, ORDERS, "orders", order, JQ, jq, bytes.__eq__),
    ]


def row(plan: Plan, stream: Stream) -> list[str]:
    commands: list[Command] = [
        [plan.binary(), "run", *LIMITS, stream.program],
        stream.peer_command,
    ]
    with tempfile.TemporaryDirectory() as folder:
        data, pick = Path(folder, "input"), random.Random(1)
        with data.open("w") as file:
            file.writelines(stream.line(number, pick) for number in range(stream.count))
        turns = [[measure(each, stdin=data) for each in commands] for _ in range(plan.repeats)]
    name = stream.program.relative_to(ROOT)
    if not all(stream.agree(our.stdout, their.stdout) for our, their in turns):
        raise BenchError(f"the results of {name} and of {stream.peer} differ")
    ours, theirs = (min(map(plan.seconds, samples)) for samples in zip(*turns, strict=True))
    return [
        f"`{name}`, {stream.count:,} {stream.unit}",
        f"{ours * 1e3:.0f}",
        stream.peer,
        f"{theirs * 1e3:.0f}",
        f"{theirs / ours:.2f}x",
    ]


def block(plan: Plan) -> str:
    header = ["from standard input", "ms", "peer", "its ms", "against it"]
    return table(header, [row(plan, stream) for stream in streams()])
