"""Start pytest under the supervisor, and see that results are left whatever becomes of it."""

import contextlib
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
from pathlib import Path

from cutecheck import results
from cutecheck.environment import describe_in_a_child
from cutecheck.errors import UnableError
from cutecheck.gpu import machine
from cutecheck.isolate import describe_status
from cutecheck.paths import IS_CHECKOUT, SUITE_ROOT, cache_home, importable_from
from cutecheck.report import write_outputs
from cutecheck.results import Results, Selection
from cutecheck.selection import Resolved
from cutecheck.supervisor.outcomes import load_error

NO_TESTS = 5  # pytest's exit status


@dataclass(frozen=True)
class Run:
    tests: Resolved
    selection: Selection
    options: Sequence[str]  # the supervisor's

    def execute(self, out: Path, *extra: str) -> Results | None:
        """None if pytest only listed things, as with --collect-only."""
        record, started = out / results.FILE_NAME, datetime.now(UTC).isoformat(timespec="seconds")
        earlier = _identity(record)
        with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
            command = self._command(Path(folder), f"--cutecheck-out={out}", *extra)
            status, stderr = _wait_for(command, self.environment(Path(folder)))
        if _identity(record) != earlier:
            print(stderr, end="", file=sys.stderr)
            return results.load(record)
        if status == 0:
            return None
        stopped = Results(started, False, results.Environment(), self.selection, [], "interrupted before any test")
        if -status not in (signal.SIGINT, signal.SIGTERM):
            stopped.errors = [_failure_to_start(status, stderr)]
            stopped.environment, stopped.complete, stopped.incomplete_reason = describe_in_a_child(), True, ""
        write_outputs(stopped, out)
        return stopped

    def environment(self, scratch: Path) -> dict[str, str]:
        """The caller's own. A checkout adds itself, and for the user's tests leaves out its `kernels`."""
        if not IS_CHECKOUT:
            return dict(os.environ)
        return with_path(SUITE_ROOT if self.tests.is_suite else importable_from(scratch))

    def _command(self, scratch: Path, *extra: str) -> list[str]:
        tests, described = self.tests, json.dumps(vars(self.selection))
        in_their_folder = not tests.is_suite and Path.cwd() != SUITE_ROOT
        command = [sys.executable, *([] if in_their_folder else ["-P"]), "-m", "pytest", "-p", "cutecheck.supervisor"]
        command += [*self.options, f"--cutecheck-selection={described}", *extra]
        if "no:cacheprovider" not in " ".join(tests.args):
            command += ["-o", f"cache_dir={_pytest_cache(scratch)}"]
        if "no:xdist" not in " ".join(tests.args):
            own_gateways = any(argument.partition("=")[0] == "--tx" for argument in tests.args)
            workers = "auto" if tests.is_suite else max(1, len(machine().cards))
            command += ["--dist=load", *([] if own_gateways else [f"-n{workers}"])]
        if tests.is_suite:
            command += ["-c", str(SUITE_ROOT / "pytest.ini"), f"--rootdir={SUITE_ROOT}", f"--confcutdir={SUITE_ROOT}"]
            command += [] if tests.paths else [str(SUITE_ROOT / "tests")]
        return [*command, *tests.args]


def with_path(folder: Path) -> dict[str, str]:
    parts = (os.environ.get("PYTHONPATH"), str(folder))
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, parts))}


def _pytest_cache(scratch: Path) -> Path:
    """It is what `--lf` reads, and belongs neither in site-packages nor in the user's project."""
    with contextlib.suppress(OSError):
        (kept := cache_home() / "pytest").mkdir(parents=True, exist_ok=True)
        if os.access(kept, os.W_OK):
            return kept
    return scratch / "pytest"


def _wait_for(command: list[str], environment: dict[str, str]) -> tuple[int, str]:
    """Its stderr goes to a file: a process that a test left behind would hold a pipe open."""
    with tempfile.TemporaryFile() as stderr:
        process = subprocess.Popen(command, stderr=stderr, env=environment)
        numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        usual = [signal.signal(number, lambda *_: process.terminate()) for number in numbers]
        process.wait()
        for number, handler in zip(numbers, usual, strict=True):
            signal.signal(number, handler)
        stderr.seek(0)
        return process.returncode, stderr.read().decode(errors="replace")


def _failure_to_start(status: int, stderr: str) -> results.LoadError:
    """An import that fails is a result. A mistyped argument is not, and leaves the folder as it was."""
    conftest = re.search(r"ImportError while loading conftest '(.*)'", stderr)
    if conftest or "Traceback (most recent call last)" in stderr:
        return load_error(os.path.relpath(conftest[1]) if conftest else "pytest's plugins", stderr)
    if status < 0:
        return results.LoadError("conftest", f"the process died with {describe_status(status)}", stderr)
    complaints = re.findall(r"^(?:ERROR: (?!usage)|\S+: error: )(.*)", stderr, re.MULTILINE)
    if status == NO_TESTS or not complaints:
        raise UnableError("no test matches the selection" if status == NO_TESTS else f"pytest exited {status}")
    raise UnableError(complaints[0])


def _identity(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None
