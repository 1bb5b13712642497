"""Searches a log for a literal, classes, an alternation, and a pattern with groups."""

import re
import sys

log = sys.stdin.read()
print(len(re.findall(r"connection reset", log)))
print(len(re.findall(r"[a-z]+@[a-z]+\.com", log)))
print(len(re.findall(r"timeout|refused|denied", log)))
print(sum(len(path) + len(time) for path, time in re.findall(r"POST (/\S+) 5\d\d (\d+)ms", log)))
