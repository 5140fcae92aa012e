"""The nightly job's folder: every night's results, and the baseline that a night is held against."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.base.files import writable_folder, write_atomically
from cutecheck.releases.project import SUITE
from cutecheck.results.compare import figures
from cutecheck.results.compare.kernels import standing_kernels
from cutecheck.results.compare.performance import standing_figures
from cutecheck.results.record import FILE_NAME, Results, load
from cutecheck.results.verdict import judge
from cutecheck.run.outputs import claimed

ROLES = ("pinned", "newest")
PROJECT = "project.txt"  # says whose tests a night, or the baseline, is of


@dataclass(frozen=True)
class Archive:
    folder: Path

    def baseline(self, role: str) -> Results | None:
        path = self._baseline_file(role)
        try:
            return load(path) if path.exists() else None
        except UnableError as error:
            raise UnableError(
                f"{error}; `nightly --accept` replaces the baseline with the last night"
            ) from error

    def require_project(self, whose: str) -> None:
        """Another project's results would say nothing about this one's, and then take their place."""
        note, baseline = self.folder / "baseline" / PROJECT, self.baseline("pinned")
        if not baseline:
            return
        if note.exists():
            kept = note.read_text("utf-8").strip()
        elif baseline.selection.project:  # an earlier cutecheck left no note
            kept = "a project's own tests" if whose == SUITE else whose
        else:
            kept = SUITE
        if kept != whose:
            raise UnableError(
                f"the baseline is of {kept}, and this night would run {whose}: start it in the right folder, "
                f"give it an --out of its own, or delete {note.parent} to begin anew"
            )

    def clear_summary(self) -> None:
        """So that the last night's can't pass for tonight's. That night's own folder keeps a copy."""
        for name in ("summary.md", "report.html"):
            (self.folder / name).unlink(missing_ok=True)

    def start_night(self, whose: str) -> Path:
        """A new folder, named for the time."""
        nights = writable_folder(self.folder / "nights")
        start = f"{datetime.now(UTC):%Y-%m-%dT%H%M%SZ}"
        names = itertools.chain([start], (f"{start}-{number}" for number in itertools.count(2)))
        night = writable_folder(next(nights / name for name in names if not (nights / name).exists()))
        write_atomically(night / PROJECT, f"{whose}\n")
        return night

    def last_night(self) -> Path:
        night = max(self.folder.glob("nights/[0-9]*"), default=None)
        if not night:
            raise UnableError(f"{self.folder} holds no night to accept")
        return night

    def accept(self, night: Path, keep_figures: bool = False) -> None:
        """Failures can be accepted. A gap can't: it would hide whatever breaks in it later.

        Without `keep_figures`, many small slowdowns, or one night that measures nothing, lower the bar.
        """
        for role in ROLES:
            if not (night / role / FILE_NAME).exists():
                raise UnableError(f"can't accept {night}: the {role} release did not run")
            if why := judge(load(night / role)).gap:
                raise UnableError(f"can't accept {night}: on the {role} release, {why}")
        folder = writable_folder(self.folder / "baseline")
        for role in ROLES:
            results = load(night / role)
            if keep_figures and (earlier := self.baseline(role)):
                results.bench = standing_figures(earlier, results)
                results.figures = figures.standing(earlier, results)
                results.kernels = standing_kernels(earlier, results)
            results.save(folder)
            (folder / FILE_NAME).replace(self._baseline_file(role))
        if (night / PROJECT).exists():
            write_atomically(folder / PROJECT, (night / PROJECT).read_bytes())

    def _baseline_file(self, role: str) -> Path:
        return self.folder / "baseline" / f"{role}.json"


@contextmanager
def open_archive(folder: Path) -> Iterator[Archive]:
    with claimed(folder) as own:
        yield Archive(own)
