"""Finds the latest of some ISO dates."""

import sys
from datetime import date

print(max(map(date.fromisoformat, sys.stdin.read().splitlines())))
