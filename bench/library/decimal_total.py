"""Sums amounts."""

import sys
from decimal import Decimal

print(sum(map(Decimal, sys.stdin)))
