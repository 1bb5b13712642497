"""Reading any text, sound or not, and writing any cells, against the strict mode of `csv`."""

import csv
import io
import random
import re

from . import Case

PIECES = ["a", "bc", "é", "😀", "12.5", "a longer run of text", "-", "=", "'", " ", "\n", "\r"]
MARKS = ['"', '"', '""', "\r\n", ",", ";", "\t"]


def cell(pick: random.Random, marks: list[str]) -> str:
    return "".join(pick.choices(PIECES + marks, k=pick.choice([0, 1, 1, 2, 3, 6, 40])))


def table(pick: random.Random, marks: list[str]) -> list[list[str]]:
    """Each row has some text, since only Python keeps blank rows."""
    rows = [
        [cell(pick, marks) for _ in range(pick.randint(1, 5))] for _ in range(pick.randint(0, 4))
    ]
    return [row for row in rows if not is_blank(row)]


def is_blank(row: list[str]) -> bool:
    return not "".join(row).strip()


def written(rows: list[list[str]], separator: str, end: str, *, quote_all: bool = False) -> str:
    lines = []
    for row in rows:
        line = io.StringIO()
        csv.writer(
            line, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
        ).writerow(row)
        lines.append(line.getvalue().removesuffix("\r\n") + end)
    return "".join(lines)


def read(text: str, separator: str) -> list[list[str]] | None:
    try:
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True))
    except csv.Error:
        return None


def text_to_read(pick: random.Random, separator: str) -> tuple[str, list[list[str]] | None]:
    """What Python writes, often damaged, but with none of the documented differences."""
    while True:
        end = pick.choice(["\n", "\r\n", "\r"])
        text = written(table(pick, MARKS), separator, end, quote_all=pick.random() < 0.3)
        for _ in range(pick.choice([0, 0, 1, 2])):
            at = pick.randint(0, len(text))
            text = text[:at] + pick.choice(["", "x", *MARKS]) + text[at + pick.randint(0, 2) :]
        rows = read(text, separator)
        if rows is None and not re.search('"[ \t]', text):
            return text, None
        if rows is not None and not any(row and is_blank(row) for row in rows):
            return text, [row for row in rows if row]


def case(pick: random.Random) -> Case:
    separator = pick.choice(",;\t|")
    text, found = text_to_read(pick, separator)
    # Without other separators and outer spaces, both quote the same cells.
    rows = [[it.strip(" ") for it in row] for row in table(pick, ['"', "\r\n", separator])]
    job = {"text": text, "separator": separator, "rows": rows}
    return Case(job, [found, written(rows, separator, "\n")])
