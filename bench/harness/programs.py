"""Benchmark programs, and what their comments say about them."""

import re
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
ROOT = BENCH.parent


@dataclass(frozen=True)
class Program:
    """An `.eph` file. Its twins stand beside it, with other suffixes."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def untuned(self) -> bool:
        """Whether it was written after the evaluator was tuned, and so is reported apart."""
        return self.path.parent.name == "untuned"

    @property
    def title(self) -> str:
        return self.path.read_text().partition("\n")[0].removeprefix("// ")

    @property
    def args(self) -> list[str]:
        return " ".join(self.directive("args")).split()

    @property
    def expected(self) -> bytes | None:
        """The output that the file states, if it states any."""
        return "".join(f"{line}\n" for line in self.directive("out")).encode() or None

    def directive(self, key: str) -> list[str]:
        return re.findall(rf"^// {key}: (.*)$", self.path.read_text(), re.MULTILINE)


IDLE = Program(BENCH / "idle" / "idle.eph")


def programs_in(folder: str) -> list[Program]:
    return [Program(path) for path in sorted((BENCH / folder).rglob("*.eph"))]
