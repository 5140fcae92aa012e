"""Which known bugs an error's text points to."""

import re
from collections.abc import Iterable
from functools import cache

from cutecheck.ledger.entries import Entry

COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
# pytest shows a function's source down to the line that failed, with the text of any error that it can raise.
PYTEST_SOURCE = re.compile(r"(?:^(?: {4}.*)?\n)+(>?)", re.MULTILINE)
PYTEST_MARK = re.compile(r"^E(?= {3})", re.MULTILINE)
MOST_SKIPPED = 1200  # characters that `...` may stand for: a few frames of a traceback
WORD = r"\S{0,400}?(?<!_)"  # what `*` stands for. So `'__*'` is a private name, and never `'__dlpack__'`
FEWEST_WORDS = 3  # that make a symptom a quotation of an error


def pointed_to(entries: Iterable[Entry], error: str) -> list[Entry]:
    """Those whose own diagnostic is in the text, the fullest match first."""
    return _fullest_first([(entry, _own_pieces(entry)) for entry in entries], error)


def resembling(entries: Iterable[Entry], error: str) -> list[Entry]:
    """Those that fail with this text, as many other things do."""
    return _fullest_first([(entry, entry.lookalike) for entry in entries], error)


def suggestion(entry: Entry) -> str:
    """One line for a report."""
    way_out = f" Workaround: {entry.workaround}." if entry.workaround else ""
    return f"This may be the known bug {entry.name}: {entry.title}.{way_out}"


def suggestions(entries: Iterable[Entry], error: str, release: str = "") -> list[str]:
    """For a failure on this release, or on one that is not known."""
    possible = [entry for entry in entries if (entry.is_in(release) if release else entry.dsl)]
    return [suggestion(entry) for entry in pointed_to(possible, error)[:3]]


def _own_pieces(entry: Entry) -> tuple[str, ...]:
    """With neither field, a symptom such as "an error: no such layout" quotes the diagnostic."""
    if entry.diagnostic or entry.lookalike:
        return entry.diagnostic
    quoted = entry.symptom.partition(": ")[2]
    return (quoted,) if len(quoted.split()) >= FEWEST_WORDS else ()


def _fullest_first(candidates: list[tuple[Entry, tuple[str, ...]]], error: str) -> list[Entry]:
    text = _flattened(error)
    lengths = [
        (max((len(piece) for piece in pieces if _holds(text, piece)), default=0), entry)
        for entry, pieces in candidates
    ]
    return [entry for length, entry in sorted(lengths, key=lambda pair: -pair[0]) if length]


def _flattened(error: str) -> str:
    """On one line, since the DSL and terminals fold long ones."""
    text = COLOUR_CODE.sub("", error).replace("\r\n", "\n")
    if PYTEST_MARK.search(text):
        text = PYTEST_MARK.sub("", PYTEST_SOURCE.sub(lambda found: "" if found[1] else found[0], text))
    return " ".join(text.lower().split())


def _holds(text: str, piece: str) -> bool:
    first, *rest = _parts(piece)
    for found in first.finditer(text):
        place = found.end()
        for part in rest:
            if not (following := part.search(text, place, place + MOST_SKIPPED)):
                break
            place = following.end()
        else:
            return True
    return False


@cache
def _parts(piece: str) -> list[re.Pattern[str]]:
    """`...` stands for some lines, and `*` for a name or a number. Nothing else is special."""
    parts = filter(None, (part.strip(" *") for part in piece.lower().split("...")))
    patterns = [WORD.join(map(re.escape, re.split(r"\*+", part))) for part in parts]
    return [re.compile(pattern) for pattern in patterns or ["(?!)"]]
