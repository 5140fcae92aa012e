"""The small pieces of wording that every report shares."""

import re

from cutecheck.results.record import Outcome

OUTCOME_WORDS: dict[Outcome, str] = {
    "failed": "failed",
    "known_bug": "known bug",
    "not_run": "not run",
    "passed": "passed",
}
COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "us")
    return f"{seconds * scale:.3g} {unit}"


def printable(text: str) -> str:
    """Drop colour codes, and spell out what XML forbids or a terminal would obey."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], COLOUR_CODE.sub("", text))


def one_line(text: str, limit: int = 400) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else f"{line[: limit - 3]}..."
