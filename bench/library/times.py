"""Finds the latest of some RFC 3339 times."""

import sys
from datetime import datetime

print(int(max(map(datetime.fromisoformat, sys.stdin.read().splitlines())).timestamp()))
