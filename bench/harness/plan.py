"""What one run of the harness is to measure."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .measure import Sample
from .programs import Program
from .runners import Runner


@dataclass(frozen=True)
class Plan:
    binary: Callable[[], Path]
    programs: list[Program]
    runners: dict[str, Runner]
    repeats: int
    cpu_time: bool

    @property
    def evaluators(self) -> list[Runner]:
        return [self.runners[name] for name in ("native", "wasm") if name in self.runners]

    def seconds(self, sample: Sample) -> float:
        return sample.cpu if self.cpu_time else sample.wall
