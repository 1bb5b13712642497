"""`Date` and `Time` against Python's `datetime`, in the microseconds that both have."""

import calendar
import random
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

from . import Case, Trap

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
DATE_FORMATS = ["%d/%m/%Y", "%a %d %b %Y", "%A, %B %d, %Y", "%Y%m%d", "%Y-%j", "%G-W%V-%u"]
DATE_FORMATS += ["%m/%d/%y", "%B %Y", "%Y %U %w", "%Y %W %a", "%d%% of %m.%Y"]
TIME_FORMATS = ["%Y-%m-%d %H:%M:%S", "%d/%b/%Y:%H:%M:%S %z", "%m/%d/%Y %I:%M %p", "%Y%m%dT%H%M%z"]


def some_date(pick: random.Random) -> date:
    near = date(2000, 1, 1).toordinal() + pick.randrange(-15_000, 15_000)
    ends = [pick.randrange(1, 400), date.max.toordinal() - pick.randrange(400)]
    return date.fromordinal(pick.choice([near, near, near, pick.randrange(1, 3_652_059), *ends]))


def some_time(pick: random.Random) -> datetime:
    day, offset = some_date(pick), pick.choice([0, 60, -480, 345, pick.randrange(-1439, 1440)])
    clock = timedelta(0, pick.randrange(86_400), pick.choice([0, 500_000, pick.randrange(10**6)]))
    zone = timezone(timedelta(minutes=offset))
    return datetime(day.year, day.month, day.day, tzinfo=zone) + clock


def with_four_digit_year(time: datetime) -> datetime:
    """The C library does not pad `%Y`."""
    return time if 1000 < time.year < 9999 else time.replace(year=2028)


def mistyped(pick: random.Random, text: str) -> str:
    """Now and then with another digit among its first ten characters."""
    place = pick.randrange(10)
    if pick.random() < 0.8 or not text[place : place + 1].isdigit():
        return text
    return f"{text[:place]}{pick.randrange(10)}{text[place + 1 :]}"


def shown(time: datetime) -> str:
    text = time.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="microseconds")
    return text.rstrip("0").rstrip(".") + "Z"


def add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    if not 1 <= year <= 9999:
        raise OverflowError
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def of_date(operation: str, a: str, b: str, n: int) -> str:
    if operation == "parse_as":
        return str(datetime.strptime(a, b).date())
    day = date.fromisoformat(a)
    match operation:
        case "parts":
            return str((*day.timetuple()[:3], day.isoweekday(), day.timetuple().tm_yday))
        case "week":
            length = calendar.monthrange(day.year, day.month)[1]
            return str((day.isocalendar()[:2], length, (day - EPOCH.date()).days))
        case "add_days":
            return str(day + timedelta(n))
        case "add_months":
            return str(add_months(day, n))
        case "between":
            other = date.fromisoformat(b)
            return str(((other - day).days, (day > other) - (day < other)))
        case _:
            return day.strftime(b)


def instant(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text).astimezone(UTC)
    except OverflowError as error:
        raise ValueError from error


def of_time(operation: str, a: str, b: str, n: int) -> str:
    if operation == "parse_as":
        read = datetime.strptime(a, b)
        return shown(read if read.tzinfo else read.replace(tzinfo=UTC))
    time = instant(a)
    match operation:
        case "parse":
            return shown(time)
        case "parts":
            millis = (time - EPOCH) // MICROSECOND // 1000
            return f"({time.date()}, {time.hour}, {time.minute}, {time.second}, {millis}i64)"
        case "add":
            return shown(time + int(Decimal(b).scaleb(6)) * MICROSECOND)
        case "between":
            other = instant(b)
            seconds = Decimal((other - time) // MICROSECOND).scaleb(-6)
            return f"{seconds:f}{(time > other) - (time < other)}"
        case _:
            return time.astimezone(timezone(timedelta(seconds=n))).strftime(b)


def date_question(pick: random.Random) -> tuple[str, str, str, int]:
    known = ["parts", "week", "add_days", "add_months", "between", "format", "parse_as"]
    operation, pattern = pick.choice(known), pick.choice(DATE_FORMATS)
    day = with_four_digit_year(some_time(pick)).date()
    if operation == "format":
        return operation, str(day), pattern, 0
    if operation == "parse_as":
        return operation, day.strftime(pattern), pattern, 0
    count = pick.randrange(-50, 50) * pick.choice([1, 1, 30, 5000])
    return operation, mistyped(pick, str(some_date(pick))), str(some_date(pick)), count


def time_question(pick: random.Random) -> tuple[str, str, str, int]:
    operation = pick.choice(["parse", "parts", "add", "between", "format", "parse_as"])
    time, pattern = some_time(pick), pick.choice(TIME_FORMATS)
    if operation == "format":
        offset = pick.randrange(-1439, 1440) * 60
        return operation, with_four_digit_year(time).isoformat(), pattern, offset
    if operation == "parse_as":
        return operation, with_four_digit_year(time).strftime(pattern), pattern, 0
    precision = pick.choice(["minutes", "seconds", "milliseconds", "auto"])
    text = mistyped(pick, time.isoformat(pick.choice("T "), precision).replace("+00:00", "Z"))
    seconds = Decimal(pick.randrange(-(10**12), 10**12)).scaleb(-pick.randrange(2, 7))
    return operation, text, f"{seconds:f}" if operation == "add" else some_time(pick).isoformat(), 0


def case(pick: random.Random) -> Case:
    kind, ask, oracle = pick.choice(
        [("date", date_question, of_date), ("time", time_question, of_time)]
    )
    operation, a, b, n = ask(pick)
    question = {"operation": f"{kind} {operation}", "a": a, "b": b, "n": n}
    try:
        return Case(question, oracle(operation, a, b, n))
    except ValueError:
        return Case(question, None)
    except OverflowError:
        return Case(question, Trap(f"{kind.title()} out of range"))
