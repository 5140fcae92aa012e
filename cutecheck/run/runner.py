"""Start pytest under the supervisor, and see that results are left whatever becomes of it."""

import contextlib
import ctypes
import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from pytest import ExitCode

from cutecheck.base.errors import EXIT_CLEAN, UnableError
from cutecheck.base.paths import IS_CHECKOUT, SUITE_ROOT, cache_home, importable_from
from cutecheck.host.isolate import describe_status, handling, stopping_signals
from cutecheck.results import record
from cutecheck.results.record import Results, Selection
from cutecheck.results.report import write_outputs
from cutecheck.results.verdict import judge
from cutecheck.run.environment import describe_in_a_child
from cutecheck.run.selection import Resolved
from cutecheck.run.supervisor.outcomes import load_error
from cutecheck.run.supervisor.recorder import NO_MATCH

PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Run:
    tests: Resolved
    selection: Selection
    options: Sequence[str]  # the supervisor's
    run_id: str

    def execute(self, out: Path, *extra: str) -> Results | None:
        """None if pytest only listed things, as with --collect-only."""
        path, started = out / record.FILE_NAME, datetime.now(UTC).isoformat(timespec="seconds")
        earlier = _identity(path)
        with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
            command = self._command(Path(folder), f"--cutecheck-out={out}", *extra)
            status, stderr, interrupted = _wait_for(command, self.environment(Path(folder)))
        if _identity(path) != earlier:
            found = record.load(path)
            found = _held_against(status, found, out)
            print(stderr if found.tests or not found.errors else "", end="", file=sys.stderr)
            return found
        if status == 0 and not interrupted:
            return None
        if status == ExitCode.NO_TESTS_COLLECTED:
            sampled = self.tests.is_suite and not self.selection.full
            raise UnableError(NO_MATCH + (" (--full has more variants)" if sampled else ""))
        stopped = Results(
            started,
            False,
            record.Environment(),
            self.selection,
            [],
            "interrupted before any test",
            run_id=self.run_id,
        )
        if not interrupted:
            stopped.errors = [_failure_to_start(status, stderr)]
            stopped.environment, stopped.complete, stopped.incomplete_reason = describe_in_a_child(), True, ""
        write_outputs(stopped, out)
        return stopped

    def environment(self, scratch: Path) -> dict[str, str]:
        """The caller's own. A checkout adds itself, and for the user's tests leaves out its `kernels`."""
        offered = SUITE_ROOT if self.tests.is_suite else importable_from(scratch)
        environment = with_path(offered) if IS_CHECKOUT else dict(os.environ)
        if self.tests.is_suite:  # or it makes a folder wherever the user happens to be
            environment.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", str(_kept("hypothesis", scratch)))
        return environment

    def _command(self, scratch: Path, *extra: str) -> list[str]:
        tests, described = self.tests, json.dumps(vars(self.selection))
        in_their_folder = not tests.is_suite and Path.cwd() != SUITE_ROOT
        command = [
            sys.executable,
            *([] if in_their_folder else ["-P"]),
            "-m",
            "pytest",
            "-p",
            "cutecheck.run.supervisor",
        ]
        command += [
            *self.options,
            f"--cutecheck-run-id={self.run_id}",
            f"--cutecheck-selection={described}",
            *extra,
        ]
        # It is what `--lf` reads, and belongs neither in site-packages nor in the user's project.
        whose = hashlib.sha256(bytes(SUITE_ROOT if tests.is_suite else Path.cwd())).hexdigest()[:16]
        command += ["-o", f"cache_dir={_kept(f'pytest/{whose}', scratch)}"]
        if tests.is_suite:
            command += [
                "-c",
                str(SUITE_ROOT / "pytest.ini"),
                f"--rootdir={SUITE_ROOT}",
                f"--confcutdir={SUITE_ROOT}",
            ]
            command += [] if tests.paths else [str(SUITE_ROOT / "tests")]
        return [*command, *tests.args]


def with_path(folder: Path) -> dict[str, str]:
    parts = (os.environ.get("PYTHONPATH"), str(folder))
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, parts))}


def _kept(name: str, scratch: Path) -> Path:
    """A folder in the cache, or for this run alone where that can't be written."""
    with contextlib.suppress(OSError):
        (kept := cache_home() / name).mkdir(parents=True, exist_ok=True)
        if os.access(kept, os.W_OK):
            return kept
    return scratch / name


def _wait_for(command: list[str], environment: dict[str, str]) -> tuple[int, str, bool]:
    """Its stderr goes to a file: a process that a test left behind would hold a pipe open."""
    received: list[int] = []
    # Even SIGKILL, which we can't pass on, must stop the run.
    end_with_us = partial(ctypes.CDLL(None).prctl, PR_SET_PDEATHSIG, signal.SIGTERM)

    def pass_on(number: int, frame: object) -> None:
        received.append(number)
        process.send_signal(number)

    with tempfile.TemporaryFile() as stderr:
        process = subprocess.Popen(command, stderr=stderr, env=environment, preexec_fn=end_with_us)
        with handling(stopping_signals(), pass_on):
            process.wait()
        stderr.seek(0)
        return process.returncode, stderr.read().decode(errors="replace"), bool(received)


def _held_against(status: int, found: Results, out: Path) -> Results:
    """A plugin may fail a run in which no test failed, and pytest may die. Neither is a pass."""
    cut_off = (status < 0 or status == ExitCode.USAGE_ERROR) and not found.complete
    if cut_off or (status and judge(found).exit_code == EXIT_CLEAN):
        how = f"pytest ended with {describe_status(status)}"
        found.incomplete_reason = f"{how}, though no test failed" if found.complete else how
        found.complete = False
        write_outputs(found, out)
    return found


def _failure_to_start(status: int, stderr: str) -> record.LoadError:
    """An import that fails is a result. A mistyped argument is not, and leaves the folder as it was."""
    conftest = re.search(r"ImportError while loading conftest '(.*)'", stderr)
    if conftest or "Traceback (most recent call last)" in stderr or "Error while loading plugin" in stderr:
        return load_error(os.path.relpath(conftest[1]) if conftest else "pytest's plugins", stderr)
    if status < 0:
        return record.LoadError("conftest", f"the process died with {describe_status(status)}", stderr)
    complaints = re.findall(r"^(?:ERROR: (?!usage)|Exit: |[\w. -]+: error: )(.*)", stderr, re.MULTILINE)
    raise UnableError(complaints[0] if complaints else f"pytest ended with {describe_status(status)}")


def _identity(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None
