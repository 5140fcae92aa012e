"""`cutecheck run`, and the commands that add to its results, on one build."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from cutecheck.base.errors import EXIT_CLEAN, EXIT_WRONG, UnableError
from cutecheck.base.files import writable_folder
from cutecheck.host.isolate import describe_status
from cutecheck.releases.environments import Imported, WontImportError, last_line
from cutecheck.releases.names import Build
from cutecheck.releases.sandbox import Sandbox, sandbox
from cutecheck.results.record import FILE_NAME, Environment, LoadError, Results, Selection, load
from cutecheck.results.report import write_outputs
from cutecheck.results.verdict import judge
from cutecheck.results.words import OUTCOME_WORDS, one_line

OUTPUTS = (FILE_NAME, "junit.xml", "report.html", "run.log")
RUN = "cutecheck run "


@dataclass(frozen=True)
class Job:
    """What is run on every build."""

    arguments: Sequence[str] = ()  # of `cutecheck run`
    settings: dict[str, str] = field(default_factory=dict)

    def run(self, build: Build, folder: Path) -> Results:
        """Leaves in `folder` what `cutecheck run` does, and what it printed."""
        clear(folder)
        with sandbox(build, self.settings) as box:
            try:
                box.environment.probe(box.variables)
                results = self._run_in(box, writable_folder(folder))
            except WontImportError as error:
                results = self._unimportable(error)
        results.warnings += box.environment.warnings
        for test in results.tests:
            test.rerun = self._rerun_on(build, test.rerun)
        write_outputs(results, writable_folder(folder))
        return results

    def run_command(self, build: Build, arguments: Sequence[str | Path], log: Path) -> bool:
        """Whether another of our commands found something wrong."""
        with sandbox(build, self.settings) as box:
            status = box.cutecheck(arguments, log)
        if status not in (EXIT_CLEAN, EXIT_WRONG):
            raise UnableError(f"{arguments[0]} could not run: {_why_it_stopped(status, log)}")
        return status == EXIT_WRONG

    def _run_in(self, box: Sandbox, folder: Path) -> Results:
        log = folder / "run.log"
        status = box.cutecheck(["run", "--out", folder, *self.arguments], log)
        if not (folder / FILE_NAME).exists():
            raise UnableError(_why_it_stopped(status, log))
        results = load(folder)
        if (used := results.environment).dsl_path:  # a conftest can put another DSL first
            box.environment.check(Imported(used.dsl, used.cuda, used.dsl_path))
        if status != judge(results).exit_code and results.complete:
            results.complete, results.incomplete_reason = False, _why_it_stopped(status, log)
        return results

    def _unimportable(self, error: WontImportError) -> Results:
        started = datetime.now(UTC).isoformat(timespec="seconds")
        errors = [LoadError("import cutlass", error.reason, error.output)]
        return Results(started, True, Environment(), Selection(list(self.arguments)), [], errors=errors)

    def _rerun_on(self, build: Build, command: str) -> str:
        """As `run` wrote it, the command would use the installed release."""
        settings = [word for name, value in self.settings.items() for word in ("--env", f"{name}={value}")]
        matrix = shlex.join(["cutecheck", "matrix", "--dsl", str(build), *settings])
        return command.replace(RUN, f"{matrix} ", 1)


def clear(folder: Path) -> None:
    """So that an earlier run's results can't stand for this one's."""
    for name in OUTPUTS:
        (folder / name).unlink(missing_ok=True)


def gap(results: Results) -> str:
    """Why a run with no failure would still prove nothing, or nothing if it is whole."""
    if results.errors:
        first, more = results.errors[0], len(results.errors) - 1
        return one_line(f"can't load {first.where}: {first.reason}") + (f" (and {more} more)" if more else "")
    if not results.complete:
        return one_line(f"the run is incomplete: {results.incomplete_reason}")
    if all(test.outcome == "not_run" for test in results.tests):
        return one_line(f"no test ran: {results.tests[0].reason if results.tests else 'none was selected'}")
    return ""


def tally(results: Results) -> str:
    """Such as `1 failed, 3 not run, 12 passed`, and then the gap."""
    count = results.count()
    counts = ", ".join(
        f"{count[outcome]:,} {word}" for outcome, word in OUTCOME_WORDS.items() if count[outcome]
    )
    return "; ".join(filter(None, (counts, gap(results))))


def _why_it_stopped(status: int, log: Path) -> str:
    said = last_line(log.read_text(errors="replace")).removeprefix("cutecheck: ")
    return said if said and status > 0 else f"it ended with {describe_status(status)}"
