"""Sums amounts, and their tax after rounding each to cents."""

import sys
from decimal import ROUND_HALF_UP, Decimal


def main() -> None:
    net, tax, rate, cent = Decimal(0), Decimal(0), Decimal("0.23"), Decimal("0.01")
    for amount in map(Decimal, sys.stdin):
        net += amount
        tax += (amount * rate).quantize(cent, ROUND_HALF_UP)
    print(net, tax)


main()
