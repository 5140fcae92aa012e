"""`cutecheck run`, and the commands that add to its results, on one build."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from cutecheck.base.errors import EXIT_CLEAN, EXIT_UNABLE, EXIT_WRONG, UnableError
from cutecheck.base.files import writable_folder
from cutecheck.host.isolate import Ending, describe_status
from cutecheck.releases.environments import Imported, WontImportError
from cutecheck.releases.names import Build, Installed, file_name
from cutecheck.releases.sandbox import Sandbox, sandbox
from cutecheck.results.reasons import reason_in_output
from cutecheck.results.record import (
    FILE_NAME,
    JOURNAL_NAME,
    Environment,
    LoadError,
    Results,
    Selection,
    TestResult,
)
from cutecheck.results.report import write_outputs
from cutecheck.results.verdict import Asked, judge
from cutecheck.results.words import OUTCOME_WORDS, one_line
from cutecheck.run.supervisor.commands import FOLDER, OTHER_FOLDER

LOG = "run.log"
OUTPUTS = (FILE_NAME, JOURNAL_NAME, "junit.xml", "report.html", LOG)
END_OF_A_LOG = 200_000  # bytes


@dataclass(frozen=True)
class Job:
    """What is run on every build."""

    arguments: Sequence[str] = ()  # of `cutecheck run`
    settings: dict[str, str] = field(default_factory=dict)

    def run(self, build: Build, folder: Path) -> Results:
        """Leaves in `folder` what `cutecheck run` does, and what it printed, even if we are stopped."""
        clear(folder)
        asked = Asked()
        with sandbox(build, self.settings) as box:
            try:
                imported = box.environment.probe(box.variables)
                results = self._run_in(box, imported, asked.run_id, writable_folder(folder))
            except WontImportError as error:
                results = self.new_results([], Environment())
                results.errors.append(LoadError("import cutlass", error.reason, error.output))
            except (KeyboardInterrupt, SystemExit):
                if unfinished := asked.record_in(folder):
                    self._store(unfinished, box, folder)
                raise
            return self._store(results, box, folder)

    def run_command(self, build: Build, arguments: Sequence[str | Path], log: Path, seconds: float) -> bool:
        """Whether another of our commands found something wrong."""
        with sandbox(build, self.settings) as box:
            box.environment.probe(box.variables)
            ending = box.cutecheck(arguments, log, seconds)
        if ending.timed_out or ending.status not in (EXIT_CLEAN, EXIT_WRONG):
            raise UnableError(f"{arguments[0]} could not run: {_why_it_stopped(ending, log)}")
        return ending.status == EXIT_WRONG

    def new_results(self, tests: list[TestResult], environment: Environment) -> Results:
        started = datetime.now(UTC).isoformat(timespec="seconds")
        return Results(started, True, environment, Selection(list(self.arguments)), tests)

    def _run_in(self, box: Sandbox, imported: Imported, run_id: str, folder: Path) -> Results:
        """`run` limits each of its own steps, so the whole needs no limit."""
        asked = Asked(run_id, imported.version)
        ending = box.cutecheck(["run", f"--run-id={run_id}", "--out", folder, *self.arguments], folder / LOG)
        results = asked.record_in(folder)
        if not results:
            raise UnableError(_why_it_stopped(ending, folder / LOG))
        if (used := results.environment).dsl_path:  # a conftest can put another DSL first
            try:
                box.environment.check(Imported(used.dsl, used.cuda, used.dsl_path))
            except UnableError as error:  # or `compare` and `nightly --accept` would take the folder
                write_outputs(replace(results, complete=False, incomplete_reason=str(error)), folder)
                raise
        return asked.hold_against(results, ending.status)

    def _store(self, results: Results, box: Sandbox, folder: Path) -> Results:
        """As they were written, a failure's commands would use the installed release."""
        build = box.environment.build
        results.warnings += box.environment.warnings
        for test in results.tests:
            if test.rerun:
                test.rerun = self._rerun_on(build, test.rerun, folder)
            if test.repro and not isinstance(build, Installed):
                on_build = _repro_on(build, test.repro)
                test.message, test.repro = test.message.replace(test.repro, on_build), on_build
        write_outputs(results, writable_folder(folder))
        return results

    def _rerun_on(self, build: Build, command: str, folder: Path) -> str:
        """It writes elsewhere, since the reader still needs this run's files."""
        out = OTHER_FOLDER if folder.resolve().is_relative_to(Path(FOLDER).resolve()) else FOLDER
        settings = [word for name, value in self.settings.items() for word in ("--env", f"{name}={value}")]
        arguments = _without_out(shlex.split(command)[2:])
        return shlex.join(["cutecheck", "matrix", "--dsl", str(build), "--out", out, *settings, *arguments])


def clear(folder: Path) -> None:
    """So that an earlier run's results can't stand for this one's."""
    for name in OUTPUTS:
        (folder / name).unlink(missing_ok=True)


def tally(results: Results) -> str:
    """Such as `1 failed, 3 not run, 12 passed`, and then why that proves less than was asked."""
    count = results.count()
    counts = ", ".join(
        f"{count[outcome]:,} {word}" for outcome, word in OUTCOME_WORDS.items() if count[outcome]
    )
    return "; ".join(filter(None, (counts, judge(results).gap)))


def end_of(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - END_OF_A_LOG))
        return file.read().decode(errors="replace")


def _repro_on(build: Build, command: str) -> str:
    """The command ends with the script's name, which gains the release's."""
    *words, script = shlex.split(command)
    return shlex.join([*words, f"{Path(script).stem}_{file_name(build)}.py", "--dsl", str(build)])


def _without_out(words: list[str]) -> list[str]:
    """What follows `--` is a script's own."""
    end = words.index("--") if "--" in words else len(words)
    pairs = zip(["", *words], words[:end], strict=False)
    return [word for before, word in pairs if "--out" not in (before, word.partition("=")[0])] + words[end:]


def _why_it_stopped(ending: Ending, log: Path) -> str:
    """A command that gives up says why last, after its own name."""
    output = end_of(log)
    _, is_named, refusal = f"\n{output}".rpartition("\ncutecheck: ")
    said = one_line(refusal, 800) if is_named and ending.status == EXIT_UNABLE else reason_in_output(output)
    if said and ending.status > 0 and not ending.timed_out:
        return said
    return f"it ended with {ending.fault or describe_status(ending.status)}"
