"""Grouping by cause: reasons are alike if they differ only in numbers, shapes, paths and case ids."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, TypeVar

Member = TypeVar("Member")

VARIES = "#"
CASE = "\0"  # stands for a test's own case id
# Such as 12, 0x1f or m16n8k16, but not a name such as MmaF8Op, which may be the very cause.
WORD_WITH_DIGIT = rf"(?:(?<![\w.])(?=[a-z_.]*+\d)\w++(?:\.\w++)*+|{CASE})"
PATH = r"(?<![\w/])/[^\s:'\"()]++"
# A run of such words is one value, since a shape or a layout may have any number of them.
VALUE = re.compile(rf"({PATH}|[(\[]{{0,8}}-?{WORD_WITH_DIGIT}(?:[-\s,:@()\[\]]++{WORD_WITH_DIGIT})*+[)\]]*+)")
OTHER_VALUE = re.compile(r"(?<![\w.~-])[\w.~-]*+/[^\s:'\"()]++|\b(?i:nan|inf)\b")  # a relative path, too
# Releases wrap one diagnostic in different classes.
DSL_EXCEPTION = re.compile(r"^[\w.]*(?:DSL|Compil|MLIR)\w*: ")


@dataclass
class Group(Generic[Member]):
    cause: str  # the members' reason, with `#` where they differ
    members: list[Member]


def by_cause(members: Iterable[Member], describe: Callable[[Member], tuple[str, str]]) -> list[Group[Member]]:
    """The largest group comes first. `describe` gives a member's test id and its reason."""
    alike: dict[tuple[str, ...], list[Member]] = defaultdict(list)
    for member in members:
        alike[cause_key(*describe(member))].append(member)
    groups = [_group(found, list(map(describe, found))) for found in alike.values()]
    return sorted(groups, key=lambda group: -len(group.members))


def cause_key(test_id: str, reason: str) -> tuple[str, ...]:
    return _pieces(_without_case(test_id, reason))[::2]


def wording(test_id: str, reason: str) -> tuple[str, ...]:
    """Looser than `cause_key`, for where a difference is an alarm: a list of floats may have any length."""
    reason = DSL_EXCEPTION.sub("", _without_case(test_id, reason))
    fixed = VALUE.split(OTHER_VALUE.sub("0", reason))[::2]
    return tuple(re.findall(r"[^\W\d]\w*|[<>=!]+", " ".join(fixed)))


def _group(members: list[Member], described: list[tuple[str, str]]) -> Group[Member]:
    """One case of each test function goes first, so that a few examples show how far the cause reaches."""
    firsts: dict[str, int] = {}
    for index, (test_id, _) in enumerate(described):
        firsts.setdefault(test_id.partition("[")[0], index)
    order = dict.fromkeys([*firsts.values(), *range(len(members))])
    return Group(_common_cause(described), [members[index] for index in order])


def _common_cause(alike: list[tuple[str, str]]) -> str:
    """Merge the (test id, reason) pairs of one key, keeping each value on which they agree."""
    if len({reason for _, reason in alike}) == 1:
        return alike[0][1]
    columns = zip(*(_pieces(_without_case(*pair)) for pair in alike), strict=True)
    return "".join(column[0] if len(set(column)) == 1 else VARIES for column in columns).replace(CASE, VARIES)


def _without_case(test_id: str, reason: str) -> str:
    case = test_id.partition("[")[2].removesuffix("]")
    return re.sub(rf"(?<!\w){re.escape(case)}(?!\w)", CASE, reason) if case and case in reason else reason


@lru_cache(maxsize=4096)
def _pieces(reason: str) -> tuple[str, ...]:
    """Fixed text and values, in turn."""
    return tuple(VALUE.split(reason))
