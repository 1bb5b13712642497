"""Writes a large program of varied code, all of it reachable from `main`."""

import itertools
import random
from string import Template

# Each unit declares `run$i(I32): I32`. `$i` numbers the unit; `$a` and `$b` vary its constants.
UNITS = [
    """\
type Item$i = { id: I32, name: String, price: F64 }

fn item$i(id: I32) -> Item$i {
    let name = "item " ++ to_string(id + $a)
    { id: id, name: name, price: id as F64 * $b.5 }
}

fn run$i(n: I32) -> I32 {
    let items = List.map(List.range(0, n % 4 + 1), item$i)
    let dear = List.filter(items, fn(item) => item.price > $a.0)
    List.fold(dear, n, fn(sum, item) => sum + String.len(item.name))
}
""",
    """\
data Tree$i = Leaf$i | Node$i(Tree$i, I32, Tree$i)

fn insert$i(tree: Tree$i, key: I32): Tree$i =
  match tree of
  | Leaf$i => Node$i(Leaf$i, key, Leaf$i)
  | Node$i(l, k, r) if key < k => Node$i(insert$i(l, key), k, r)
  | Node$i(l, k, r) => Node$i(l, k, insert$i(r, key))
  end

fn total$i(tree: Tree$i): I32 =
  match tree of
  | Leaf$i => 0
  | Node$i(l, k, r) => total$i(l) + k + total$i(r)
  end

fn run$i(n: I32): I32 =
  let tree = insert$i(insert$i(Leaf$i, $a), n % $b)
  total$i(tree) + n
""",
    """\
// Reads a number, or says why not.
fn number$i(text: String) -> Result<I32, String> {
    match String.parse_i32(String.trim(text)) {
        Some(n) if n >= 0 => Ok(n % $a)
        Some(_) => Err("negative")
        None => Err("not a number: " ++ text)
    }
}

fn both$i(left: String, right: String) -> Result<I32, String> {
    let a = number$i(left)?
    let b = number$i(right)?
    Ok(a * $b + b)
}

fn run$i(n: I32) -> I32 {
    Result.unwrap_or(both$i(to_string(n), " $a "), n)
}
""",
    """\
linear type Ticket$i = Ticket$i(I32)

fn stamp$i(ticket: Ticket$i, by: I32): Ticket$i =
  let Ticket$i(count) = ticket
  Ticket$i(count + by)

fn redeem$i(ticket: Ticket$i): I32 =
  let Ticket$i(count) = ticket in count

fn run$i(n: I32): I32 =
  let! ticket = stamp$i(Ticket$i(n), $a)
  if n % $b == 0 then redeem$i(ticket)
  else redeem$i(stamp$i(ticket, 1))
""",
    """\
fn gcd$i(a: I64, b: I64): I64 =
  if b == 0 then a else gcd$i(b, a % b)

fn swap$i<A, B>(pair: (A, B)): (B, A) =
  let (a, b) = pair
  (b, a)

fn run$i(n: I32): I32 =
  let (high, low) = swap$i((n % 100, n as I64 * $a))
  let common = gcd$i(high, $b) as I32
  if common > 1 && low < $a then n + common
  else if low == 0 then n - 1
  else n + low * 2
""",
]
UNITS_IN_A_GROUP = 25


def large_program(lines: int) -> str:
    choices = random.Random(lines)
    parts: list[str] = []
    written = 0
    for group in itertools.count():
        calls = ""
        for i in range(group * UNITS_IN_A_GROUP, (group + 1) * UNITS_IN_A_GROUP):
            constants = {name: choices.randint(2, 99) for name in "ab"}
            parts.append(Template(choices.choice(UNITS)).substitute(constants, i=i))
            calls += f"    let n = run{i}(n) % 1000\n"
        parts.append(f"fn group{group}(n: I32) -> I32 {{\n{calls}    n\n}}\n")
        written += sum(part.count("\n") + 1 for part in parts[-UNITS_IN_A_GROUP - 1 :])
        if written >= lines:
            break
    calls = "".join(f"    let n = group{g}(n)\n" for g in range(group + 1))
    # The first number is known only at run time, so nothing folds away.
    parts.append(f"fn main() -> I32 {{\n    let n = List.len(Argv.args())\n{calls}    n\n}}\n")
    return "\n".join(parts)
