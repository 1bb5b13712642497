"""Calls each subject's `answer` on seeded inputs, and compares the results with Python's."""

import argparse
import importlib
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from subjects import Case, Trap

SUBJECTS = Path(__file__).resolve().parent / "subjects"
ROOT = SUBJECTS.parents[2]
SHOWN = 10


def parse_options() -> argparse.Namespace:
    known = sorted(path.stem for path in SUBJECTS.glob("*.eph"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", default=known, help=f"of {', '.join(known)}")
    parser.add_argument("--count", type=int, default=100_000, help="inputs for each subject")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--binary", type=Path, default=ROOT / "target" / "release" / "ephapax")
    parser.add_argument("--backend", help="as the command takes it")
    options = parser.parse_args()
    if unknown := set(options.subjects) - set(known):
        parser.error(f"{min(unknown)} is not one of {', '.join(known)}")
    if options.count < 1:
        parser.error("--count must be at least 1")
    if not options.binary.is_file():
        parser.error(f"{options.binary} is missing: build it, or give --binary")
    return options


def outcomes(subject: str, cases: list[Case], options: argparse.Namespace) -> list[dict[str, Any]]:
    backend = ["--backend", options.backend] if options.backend else []
    with tempfile.TemporaryDirectory() as folder:
        lines = Path(folder, "arguments.jsonl")
        lines.write_text("".join(f"{json.dumps(case.argument)}\n" for case in cases))
        call = ["--call", "answer", "--each", str(lines), str(SUBJECTS / f"{subject}.eph")]
        done = subprocess.run([options.binary, *backend, *call], capture_output=True, check=False)
    found = [json.loads(line) for line in done.stdout.splitlines()]
    if len(found) != len(cases):
        sys.exit(f"{subject}: {len(found)} of {len(cases)} answers\n{done.stderr.decode()}")
    return found


def answer_of(outcome: dict[str, Any]) -> object:
    return outcome["result"] if outcome["status"] == "ok" else Trap(outcome["error"]["message"])


def agrees(found: object, expected: object) -> bool:
    if isinstance(found, Trap) and isinstance(expected, Trap):
        return found.message.startswith(expected.message)
    return found == expected


def compare(subject: str, options: argparse.Namespace) -> bool:
    module, pick = importlib.import_module(f"subjects.{subject}"), random.Random(options.seed)
    cases: list[Case] = [module.case(pick) for _ in range(options.count)]
    answers = zip(cases, map(answer_of, outcomes(subject, cases, options)), strict=True)
    different = [(case, found) for case, found in answers if not agrees(found, case.expected)]
    for case, found in different[:SHOWN]:
        print(f"{json.dumps(case.argument)}\n  Python:  {case.expected!r}\n  Ephapax: {found!r}")
    print(f"{subject}: {len(cases) - len(different):,} of {len(cases):,} agree", flush=True)
    return not different


def main() -> None:
    options = parse_options()
    verdicts = [compare(subject, options) for subject in options.subjects]
    sys.exit(not all(verdicts))
