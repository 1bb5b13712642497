"""Print the microseconds that a fresh Monty session and a small call take, for embedding.rs."""

import timeit

from pydantic_monty import Monty

RUNS = 200
ROUNDS = 7


def fresh_session(pool: Monty) -> None:
    with pool.checkout() as session:
        assert session.feed_run("1 + 2") == 3


with Monty() as workers:
    best = min(timeit.repeat(lambda: fresh_session(workers), number=RUNS, repeat=ROUNDS))
print(best / RUNS * 1e6)
