"""Rewrite the tables of docs/ that are made from the suite. With --check, exit 1 if one is out of date."""

import contextlib
import io
import re
import sys
from collections import defaultdict

import pytest

from cutecheck.base.files import write_atomically
from cutecheck.base.paths import LEDGER, SUITE_ROOT
from cutecheck.check.claim import Check
from cutecheck.ledger.entries import read_ledger
from cutecheck.ledger.table import ledger_table, no_tripwire_table
from tools.blackwell_table import variants_table

DEPTHS = ("layout", "compile", "host", "run")


class Coverage:
    """The ids of the cases, by row and depth."""

    def __init__(self) -> None:
        self.in_full: dict[tuple[str, str], set[str]] = defaultdict(set)
        self.by_default: dict[tuple[str, str], set[str]] = defaultdict(set)
        self.needs: dict[str, set[str]] = defaultdict(set)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            check = getattr(getattr(item, "callspec", None), "params", {}).get("check")
            if isinstance(check, Check):
                case = check.case
                self.needs[case.instruction].add(case.needs)
                self.in_full[case.instruction, check.depth].add(case.id)
                if not item.get_closest_marker("full"):
                    self.by_default[case.instruction, check.depth].add(case.id)

    def row(self, name: str) -> str:
        counts = [(len(self.in_full[name, depth]), len(self.by_default[name, depth])) for depth in DEPTHS]
        cells = [f"{full} ({default})" if default < full else str(full or "none") for full, default in counts]
        return f"| {name} | {', '.join(sorted(self.needs[name]))} | {' | '.join(cells)} |\n"


def coverage_table() -> str:
    coverage = Coverage()
    with contextlib.redirect_stdout(io.StringIO()) as said:
        if pytest.main([str(SUITE_ROOT / "tests"), "--full", "--collect-only", "-q"], [coverage]):
            sys.exit(said.getvalue())
    rows = map(coverage.row, sorted(coverage.needs, key=str.lower))
    return "| Subject | Runs on | Layout | Compile | Host | Run |\n|---|---|--:|--:|--:|--:|\n" + "".join(
        rows
    )


def rewrite_table(page: str, name: str, table: str, only_check: bool = False) -> None:
    path = SUITE_ROOT / "docs" / page
    between_marks = rf"(?<=<!-- generated: {name} -->\n)(.*?)(?=<!-- end -->)"
    before, old, after = re.split(between_marks, path.read_text(), flags=re.DOTALL)
    if old.strip() == table.strip():
        return
    if only_check:
        sys.exit(f"the table in docs/{page} is out of date: run `make docs`")
    write_atomically(path, f"{before}\n{table}\n{after}")


def main() -> None:
    only_check = "--check" in sys.argv
    rewrite_table("coverage.md", "coverage", coverage_table(), only_check)
    rewrite_table("blackwell.md", "variants", variants_table(), only_check)
    entries = read_ledger([LEDGER]).values()
    rewrite_table("known-bugs.md", "known bugs", ledger_table(entries), only_check)
    rewrite_table("known-bugs.md", "no tripwire", no_tripwire_table(entries), only_check)


if __name__ == "__main__":
    main()
