"""Reads orders as they come, and adds up the paid ones by city."""

import csv
import sys
from collections import defaultdict


def main() -> None:
    rows = csv.reader(sys.stdin)
    header = next(rows)
    city, count, cents, paid, note = map(header.index, ["city", "count", "cents", "paid", "note"])
    by_city: defaultdict[str, int] = defaultdict(int)
    notes = 0
    for row in rows:
        by_city[row[city]] += int(row[count]) * int(row[cents]) if row[paid] == "true" else 0
        if row[note]:
            notes += 1
    for name, total in by_city.items():
        print(name, total)
    print(notes)


main()
