"""Tables, and the marked places in a page that they go to."""

import re
from pathlib import Path

from .measure import BenchError


def table(header: list[str], rows: list[list[str]]) -> str:
    """Padded so that it also reads well on a terminal."""
    widths = [max(4, *map(len, column)) for column in zip(header, *rows, strict=True)]

    def line(cells: list[str]) -> str:
        rest = (cell.rjust(width) for cell, width in zip(cells[1:], widths[1:], strict=True))
        return f"| {' | '.join([cells[0].ljust(widths[0]), *rest])} |"

    rule = ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])]
    return "\n".join(map(line, [header, rule, *rows]))


def fill(page: Path, blocks: dict[str, str]) -> None:
    """Replaces what stands between `<!-- NAME -->` and `<!-- /NAME -->` for each block."""
    text = page.read_text()
    for name, block in blocks.items():
        place = re.search(f"<!-- {name} -->(.*?)<!-- /{name} -->", text, re.DOTALL)
        if not place:
            raise BenchError(f"{page} has no place marked <!-- {name} -->")
        text = f"{text[: place.start(1)]}\n{block}\n{text[place.end(1) :]}"
    page.write_text(text)
