"""Each kernel of a user's across the releases, every release against the last that recorded it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from cutecheck.results.compare.changes import Change, Kind
from cutecheck.results.compare.kernels import changes_of
from cutecheck.results.compare.pairing import pair_kernels
from cutecheck.results.record import KernelResult, Results
from cutecheck.results.words import counted, one_line

MOST_LISTED = 20


@dataclass
class Step:
    """From one release to the next."""

    old: str
    new: str
    changes: list[Change]

    @property
    def is_regression(self) -> bool:
        return any(change.is_regression for change in self.changes)


@dataclass
class Row:
    name: str
    cells: dict[str, KernelResult] = field(default_factory=dict)  # by release
    steps: list[Step] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)  # the releases that have no figures for it

    @property
    def last_recorded(self) -> str:
        return next((release for release, one in reversed(self.cells.items()) if not one.not_recorded), "")

    @property
    def kernel(self) -> KernelResult:
        return self.cells[self.last_recorded or next(iter(self.cells))]

    @property
    def is_regression(self) -> bool:
        return any(step.is_regression for step in self.steps)

    @property
    def standing(self) -> str:
        changes = [change for step in self.steps for change in step.changes]
        if self.is_regression:
            return "regressed"
        if self.unseen or any(change.kind is Kind.UNSEEN for change in changes):
            return "not compared"
        return "changed" if changes else "unchanged"


STANDINGS = ("regressed", "not compared", "changed", "unchanged")


def rows(runs: dict[str, Results]) -> list[Row]:
    """Regressions first, then by the size of the largest change."""
    found: dict[str, Row] = {}
    last: Results | None = None
    for release, run in runs.items():
        so_far = replace(last or run, kernels={name: row.kernel for name, row in found.items()})
        pairs = pair_kernels(so_far, run)
        for name, kernel in run.kernels.items():
            if kernel.function:
                key = pairs.get(name) or (f"{name} on {release}" if name in found else name)
                row = found.setdefault(key, Row(key))
                if row.cells and not (kernel.not_recorded or row.kernel.not_recorded):
                    changes = changes_of(key, row.kernel, replace(kernel, test=""))  # the row names its test
                    row.steps.append(Step(row.last_recorded, release, list(changes)))
                row.cells[release] = kernel
        last = run
    for row in found.values():
        row.unseen = [name for name in runs if name not in row.cells or row.cells[name].not_recorded]
    return sorted(found.values(), key=_rank)


def _rank(row: Row) -> tuple[object, ...]:
    changes = [change for step in row.steps for change in step.changes]
    largest = max((change.size for change in changes if change.is_regression == row.is_regression), default=0)
    return STANDINGS.index(row.standing), -largest, -(row.kernel.stack_bytes or 0), row.name


def regressions(runs: dict[str, Results]) -> int:
    return sum(row.is_regression for row in rows(runs))


def tally(listed: list[Row]) -> str:
    count = Counter(row.standing for row in listed)
    return ", ".join(f"{count[standing]:,} {standing}" for standing in STANDINGS if count[standing])


def matrix_lines(runs: dict[str, Results]) -> Iterator[str]:
    listed = rows(runs)
    if len(runs) < 2 or not listed:
        yield from run_lines(next(iter(runs.values()))) if listed else ()
        return
    yield f"Kernels, each release against the one before it: {tally(listed)}."
    telling = [row for row in listed if row.standing != "unchanged"]
    for row in telling[:MOST_LISTED]:
        yield one_line(f"{row.standing}: {row.name}{f', of {row.kernel.test}' * bool(row.kernel.test)}")
        for step in row.steps:
            if step.changes:
                yield f"    {step.old} -> {step.new}: {one_line('; '.join(map(brief, ordered(step))))}"
        for release in row.unseen:
            why = row.cells[release].not_recorded if release in row.cells else "it was not compiled there"
            yield f"    {release}: not seen: {one_line(why)}"
    if telling[MOST_LISTED:]:
        yield f"and {len(telling) - MOST_LISTED:,} more kernels, in the report"


def ordered(step: Step) -> list[Change]:
    return sorted(step.changes, key=lambda change: (not change.is_regression, -change.size))


def brief(change: Change) -> str:
    return f"{change.cause} ({change.detail})" if change.detail else change.cause


def run_lines(results: Results) -> Iterator[str]:
    theirs = {name: kernel for name, kernel in results.kernels.items() if kernel.function}
    missed = {name: kernel.not_recorded for name, kernel in theirs.items() if kernel.not_recorded}
    if recorded := len(theirs) - len(missed):
        spilling = sum(bool(kernel.spills) for kernel in theirs.values())
        unmeasured = any(one.registers is None and not one.not_recorded for one in theirs.values())
        verdict = "Without cuobjdump, spills go unseen" if unmeasured else f"Spilling registers: {spilling:,}"
        yield f"Recorded {counted(recorded, 'kernel')} of yours. {verdict}."
    for why, count in Counter(missed.values()).items():
        first = next(name for name in missed if missed[name] == why)
        yield one_line(f"Not recorded: {first}{f' and {count - 1:,} more' * (count > 1)}: {why}")
