"""`Regex` against `re`. The inputs avoid just the differences that docs/regex.md lists."""

import random
import re
from dataclasses import dataclass

from . import Case

LETTERS = "aaabbbccABk01 _-.,\n\téÉßσςΣж٣日😀"
CLASSES = [".", r"\d", r"\D", r"\w", r"\W", r"\s", r"\S"]
RANGES = ["a-c", "A-Z", "0-9", "α-ω", "b-é", r"\d", r"\w", r"\s", r"\W", r"\x00-\x2f"]
ASSERTIONS = ["^", "$", r"\A", r"\z", r"\b", r"\B"]
# Each with whether it may repeat no times.
COUNTS = {
    "?": True,
    "*": True,
    "+": False,
    "{2}": False,
    "{1,3}": False,
    "{,2}": True,
    "{2,}": False,
}
# Branches that never match. One tires the backtracker, so that the Pike machine takes over, and the
# other has more states than the DFA can hold.
OBSTACLES = [r"(?:|){10}\x00|", r"[^a].{20}\x00|"]


@dataclass
class Writer:
    """Its methods give a part of a pattern, and whether that can match nothing."""

    pick: random.Random
    groups: int = 0

    def letter(self) -> str:
        return re.escape(self.pick.choice(LETTERS))

    def bracket(self) -> str:
        count = self.pick.randint(1, 3)
        items = [self.pick.choice([self.letter(), self.pick.choice(RANGES)]) for _ in range(count)]
        return f"[{self.pick.choice(['', '', '^'])}{''.join(items)}]"

    def group(self, depth: int) -> tuple[str, bool]:
        opening = self.pick.choice(["", "", "?P<>", "?:", "?:", "?i:", "?s:", "?-i:"])
        self.groups += not opening.endswith(":")
        opening = opening.replace("<>", f"<g{self.groups}>")
        inner, empty = self.alternation(depth - 1)
        return f"({opening}{inner})", empty

    def piece(self, depth: int) -> tuple[str, bool]:
        roll = self.pick.random()
        if roll < 0.08:
            return self.pick.choice(ASSERTIONS), True
        if roll < 0.33 and depth:
            atom, empty = self.group(depth)
        else:
            options = [self.letter(), self.letter(), self.bracket(), self.pick.choice(CLASSES)]
            atom, empty = self.pick.choice(options), False
        if self.pick.random() < 0.6:
            return atom, empty
        count = "?" if empty else self.pick.choice(list(COUNTS))
        return atom + count + self.pick.choice(["", "", "?"]), empty or COUNTS[count]

    def sequence(self, depth: int) -> tuple[str, bool]:
        pieces = [self.piece(depth) for _ in range(self.pick.choice([0, 1, 1, 2, 2, 2, 3, 3, 4]))]
        return "".join(text for text, _ in pieces), all(empty for _, empty in pieces)

    def alternation(self, depth: int) -> tuple[str, bool]:
        branches = [self.sequence(depth) for _ in range(self.pick.choice([1, 1, 1, 2, 3]))]
        return "|".join(text for text, _ in branches), any(empty for _, empty in branches)


def case(pick: random.Random) -> Case:
    writer = Writer(pick)
    flags = pick.choice(["", "", "", "(?i)", "(?m)", "(?s)", "(?ims)"])
    obstacle = pick.choice(OBSTACLES) if pick.random() < 0.06 else ""
    pattern = flags + obstacle + writer.alternation(2)[0]
    letters = pick.choice([LETTERS, "abc", "ab \n"])
    # Python takes exponential time on repeated groups, so each one shortens the text.
    longest = max(5, 16 - 5 * len(re.findall(r"\)[*+{]", pattern.removeprefix(flags + obstacle))))
    text = "".join(pick.choices(letters, k=pick.randint(r"\B" in pattern, longest)))
    group = pick.randint(0, writer.groups)

    theirs = pattern.replace(r"\z", r"\Z")
    compiled = re.compile(theirs if "m" in flags else theirs.replace("$", r"\Z"))
    found = list(compiled.finditer(text))
    expected = [
        bool(found),
        [[match[0], *match.groups("")] for match in found],
        [match[0] for match in found],
        compiled.split(text)[:: compiled.groups + 1],
        compiled.sub(rf"<\g<{group}>$>", text),
        compiled.sub(rf"<\g<{group}>$>", text, count=1),
        {k: v for k, v in found[0].groupdict().items() if v is not None} if found else None,
    ]
    return Case([pattern, text, f"<${group}$$>"], expected)
