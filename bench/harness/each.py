"""`--each --results` beside jq, on generated orders and the rule in bench/orders."""

import json
import random
import tempfile
from pathlib import Path

from . import tools
from .markdown import table
from .measure import BenchError, Command, measure
from .plan import Plan
from .programs import BENCH

ORDERS = 200_000
SKUS = 20_000
RULES = 1_000
JQ = "jq 1.8"
PLAIN = "the rule, two jobs"


def order(number: int, pick: random.Random) -> str:
    items = [
        {
            "sku": f"SKU-{pick.randrange(SKUS):05d}",
            "cents": pick.randrange(100, 9000),
            "count": pick.randrange(1, 5),
        }
        for _ in range(pick.randrange(1, 6))
    ]
    fields = {
        "id": number,
        "customer": f"customer-{pick.randrange(5000)}",
        "country": pick.choice(["PT", "DE", "US", "JP"]),
        "note": "leave it at the front door, please",
        "items": items,
    }
    return json.dumps(fields) + "\n"


def among_rules(bill: str) -> str:
    """The rule can reach all the others, and no order makes it call them."""
    rules = "".join(
        f'fn rule{i}(o: Order): I64 = if o.country == "C{i}" then '
        f"List.fold(o.items, {i}, fn(s, i) => s + i.cents * {i % 9 + 1}) else 0\n"
        for i in range(RULES)
    )
    every = "fn every(o: Order): I64 = " + " + ".join(f"rule{i}(o)" for i in range(RULES)) + "\n"
    return bill.replace("else sum }", "else if o.id < 0 then every(o) else sum }") + rules + every


def with_table(bill: str) -> str:
    """Each item is looked up in the table. It holds zeros, so the bills stay the same."""
    extra = (
        f"let EXTRA: Map<String, I64> = Map.from_entries(List.init({SKUS}, "
        'fn(i) => ("SKU-" ++ String.pad_start(to_string(i), 5, "0"), 0i64)))\n'
    )
    return bill.replace("i.cents *", "(i.cents + Map.get_or(EXTRA, i.sku, 1)) *") + extra


def commands(plan: Plan, folder: Path, orders: Path) -> dict[str, Command]:
    bill = (BENCH / "orders" / "bill.eph").read_text()

    def each(name: str, source: str, jobs: int) -> Command:
        path = folder / name
        path.write_text(source)
        options = ["--call", "bill", "--results", "--jobs", str(jobs)]
        return [plan.binary(), *options, "--each", orders, path]

    return {
        JQ: [tools.jq(), "-c", "-f", BENCH / "orders" / "bill.jq", orders],
        PLAIN: each("bill.eph", bill, 2),
        "the rule, one job": each("bill.eph", bill, 1),
        f"among {RULES:,} more functions, two jobs": each("rules.eph", among_rules(bill), 2),
        f"with a table of {SKUS:,} entries, two jobs": each("table.eph", with_table(bill), 2),
    }


def best_times(plan: Plan, count: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        orders, pick = Path(folder, "orders.jsonl"), random.Random(1)
        orders.write_text("".join(order(number, pick) for number in range(count)))
        runs = commands(plan, Path(folder), orders)
        turns = [{name: measure(runs[name]) for name in runs} for _ in range(plan.repeats)]
    if len({sample.stdout for turn in turns for sample in turn.values()}) > 1:
        raise BenchError("the bills of --each and of jq differ")
    return {name: min(plan.seconds(turn[name]) for turn in turns) for name in runs}


def block(plan: Plan) -> str:
    whole, set_up = best_times(plan, ORDERS), best_times(plan, 1)
    rows = [
        [
            name,
            f"{whole[name] * 1e3:.0f}",
            f"{whole[JQ] / whole[name]:.2f}x",
            f"{set_up[name] * 1e3:.0f}",
            f"{(whole[name] - set_up[name]) / (whole[PLAIN] - set_up[PLAIN]):.2f}",
        ]
        for name in whole
    ]
    header = [f"{ORDERS:,} orders", "ms", "against jq", "set-up, ms", "the rest, in plain rules"]
    return table(header, rows)
