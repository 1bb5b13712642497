"""`Decimal` against Python's `decimal`.

Python computes with 200 digits, and `fitted` then applies the documented differences: a result
keeps the places that fit in 96 bits, up to 28, and zero has no sign.
"""

import decimal
import operator
import random
from collections.abc import Callable
from decimal import Decimal

from . import Case, Trap

ARITHMETIC: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
}
WAYS = ["HALF_UP", "HALF_EVEN", "HALF_DOWN", "UP", "DOWN", "CEILING", "FLOOR"]
OTHERS = ["parse", "compare", "compare", "grouped", "integer", "float"]
OPERATIONS = [*ARITHMETIC] * 3 + [f"ROUND_{way}" for way in WAYS] + OTHERS


def places_of(number: Decimal) -> int:
    return max(0, -int(number.as_tuple().exponent))


def at(number: Decimal, places: int, rounding: str = decimal.ROUND_HALF_EVEN) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-places), rounding) + 0


def fitted(number: Decimal, places: int | None = None) -> Decimal | None:
    for kept in range(min(places_of(number) if places is None else places, 28), -1, -1):
        if abs(at(number, kept).scaleb(kept)) < 2**96:
            return at(number, kept)
    return None


def text(number: Decimal | None) -> object:
    return Trap("Decimal overflow") if number is None else f"{number:f}"


def quotient(a: Decimal, b: Decimal) -> Decimal | None:
    rounded = fitted(a / b, 28)
    if rounded is None:
        return None
    return fitted(rounded, max(places_of(rounded.normalize()), places_of(a) - places_of(b)))


def digits_of(number: float) -> Decimal:
    """Between two that are as short and as near, we take the one away from zero."""
    shortest, exact = Decimal(repr(number)).normalize(), Decimal(number)
    step = Decimal(1).scaleb(int(shortest.as_tuple().exponent))
    is_tie = abs(exact - shortest) * 2 == step
    return exact.quantize(step, decimal.ROUND_HALF_UP) if is_tie else shortest


def expected(operation: str, a: Decimal, b: Decimal, places: int) -> object:
    match operation:
        case "/" | "%" if b == 0:
            return Trap("Division by zero")
        case "/":
            return text(quotient(a, b))
        case _ if operation in ARITHMETIC:
            return text(fitted(ARITHMETIC[operation](a, b)))
        case "parse":
            return text(a)
        case "compare":
            return f"({a.compare(b)}, {a == b}, {a < b}, {b in {a}})".lower()
        case "grouped":
            rounded = at(a, places, decimal.ROUND_HALF_UP)
            return f"{rounded:,f}" if abs(rounded) < 2**96 else text(None)
        case "integer":
            return str(int(a)) if -(2**63) <= int(a) < 2**63 else Trap(f"{a:f} does not fit")
        case "float":
            shortest = digits_of(float(a))
            return text(fitted(shortest)) if abs(shortest) < 2**96 else Trap("")
        case rounding:
            return text(fitted(at(a, places, rounding)))


def written(pick: random.Random) -> str:
    """Amounts, and numbers near the ends of a slot and of the type."""
    coefficient = pick.choice(
        [
            pick.randrange(100_000),
            pick.randrange(200) * 5 * 10 ** pick.randrange(6),
            pick.getrandbits(pick.randrange(1, 98)),
            2 ** pick.choice([31, 32, 55, 63, 64, 96]) + pick.randrange(-3, 3),
            10 ** pick.randrange(29) + pick.randrange(-1, 2),
        ]
    )
    places = pick.choice([0, 2, 2, pick.randrange(8), pick.randrange(-3, 31)])
    number = Decimal(coefficient * pick.choice([1, 1, -1])).scaleb(-places)
    return f"{number:e}" if pick.random() < 0.1 else f"{number:f}"


def parsed(digits: str) -> Decimal | None:
    number = fitted(Decimal(digits))
    return number if number == Decimal(digits) else None


def case(pick: random.Random) -> Case:
    with decimal.localcontext(prec=200):
        operation, first, second = pick.choice(OPERATIONS), written(pick), written(pick)
        if pick.random() < 0.1:
            second = f"{at(Decimal(first), pick.randrange(12)):f}"
        a, b = parsed(first), parsed(second)
        places = pick.choice([0, 1, 2, 2, pick.randrange(-30, 29)])
        question = {"operation": operation, "a": first, "b": second, "places": places}
        return Case(question, None if a is None or b is None else expected(operation, a, b, places))
