"""One module for each part of Python's library that ours is compared with.

`NAME.py` has `def case(pick: random.Random) -> Case`, and `NAME.eph` beside it has `fn answer`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Trap:
    """The call ends in a runtime error whose message starts with this."""

    message: str


@dataclass(frozen=True)
class Case:
    # It is given to `answer` as JSON.
    argument: object
    # The result as `json.loads` gives it, or a `Trap`.
    expected: object
