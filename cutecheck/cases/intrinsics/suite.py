"""The cases of every table."""

from itertools import chain, zip_longest

from cutecheck.cases.intrinsics.batch import kernel_of
from cutecheck.cases.intrinsics.checks import IntrinsicCase
from cutecheck.cases.intrinsics.row import Row, Table
from cutecheck.cases.intrinsics.tables import TABLES
from cutecheck.check.claim import Check


def _cases_of(table: Table) -> list[IntrinsicCase]:
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in table.rows:
        groups.setdefault((row.function, row.needs), []).append(row)
    return [IntrinsicCase(kernel_of(table, rows), table.name, *group) for group, rows in groups.items()]


# The tables take turns, so that workers make different compiles at once, and do not all wait for one.
INTRINSIC_CASES = [x for x in chain.from_iterable(zip_longest(*map(_cases_of, TABLES.values()))) if x]


def cases_with(kind: type[Check]) -> list[IntrinsicCase]:
    return [case for case in INTRINSIC_CASES if any(isinstance(check, kind) for check in case.checks())]
