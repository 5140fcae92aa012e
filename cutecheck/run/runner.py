"""Start pytest under the supervisor, and see that results are left whatever becomes of it."""

import contextlib
import hashlib
import importlib
import json
import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cutecheck.base.paths import IS_CHECKOUT, SUITE_ROOT, cache_home, importable_from
from cutecheck.host.isolate import SECONDS_TO_SAVE, handling, started, stopping_signals
from cutecheck.results.record import Results, Selection
from cutecheck.results.verdict import Asked
from cutecheck.run import limits
from cutecheck.run.listener import with_listener
from cutecheck.run.selection import Resolved
from cutecheck.run.supervisor.settings import runs_tests

KERNEL_CACHES = ("CUTE_DSL_CACHE_DIR", "QUACK_CACHE_DIR", "FLASH_ATTENTION_CUTE_DSL_CACHE_DIR")


@dataclass(frozen=True)
class Run:
    tests: Resolved
    selection: Selection
    options: Sequence[str]  # the supervisor's
    case_timeout: float
    asked: Asked

    def execute(self, out: Path, *extra: str) -> Results | None:
        """None if the user asked pytest only to list things, as with --collect-only."""
        blank = Results.blank(self.selection, self.asked.run_id)
        with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
            command = self._command(Path(folder), f"--cutecheck-out={out}", *extra)
            status, stderr, stopped_by = self._wait_for(command, self.environment(Path(folder)))
        if status == 0 and not runs_tests(self.tests.options):
            return None
        from cutecheck.run.aftermath import Aftermath

        aftermath = Aftermath(out, status, stderr, stopped_by, self.case_timeout)
        return aftermath.results(self.asked, blank, self.tests.paths)

    def environment(self, scratch: Path) -> dict[str, str]:
        """The caller's own. A checkout adds itself, and for the user's tests leaves out its `kernels`."""
        offered = SUITE_ROOT if self.tests.is_suite else importable_from(scratch)
        environment = with_path(offered) if IS_CHECKOUT else dict(os.environ)
        if self.tests.is_suite:  # or it makes a folder wherever the user happens to be
            environment.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", str(_kept("hypothesis", scratch)))
            return environment
        if "--cutecheck-no-cache" in self.options:
            environment |= {name: tempfile.mkdtemp(dir=scratch) for name in KERNEL_CACHES}
        return with_listener(environment, scratch)

    def _command(self, scratch: Path, *extra: str) -> list[str]:
        tests = self.tests
        in_their_folder = not tests.is_suite and Path.cwd() != SUITE_ROOT
        command = [sys.executable, *([] if in_their_folder else ["-P"]), "-m", "pytest"]
        command += ["-p", "cutecheck.run.supervisor", *self.options, *extra]
        command += [
            f"--cutecheck-selection={json.dumps(vars(self.selection))}",
            f"--cutecheck-case-timeout={self.case_timeout}",
            f"--cutecheck-run-id={self.asked.run_id}",
        ]
        # It is what `--lf` reads, and belongs neither in site-packages nor in the user's project.
        whose = hashlib.sha256(bytes(SUITE_ROOT if tests.is_suite else Path.cwd())).hexdigest()[:16]
        command += ["-o", f"cache_dir={_kept(f'pytest/{whose}', scratch)}"]
        if tests.is_suite:
            command += ["-c", str(SUITE_ROOT / "pytest.ini")]
            command += [f"--rootdir={SUITE_ROOT}", f"--confcutdir={SUITE_ROOT}"]
            command += [] if tests.paths else [str(SUITE_ROOT / "tests")]
        return [*command, *tests.args]

    def _wait_for(self, command: list[str], environment: dict[str, str]) -> tuple[int, str, str]:
        """Its exit status, its stderr, and the name of any signal by which we were asked to stop it."""
        stopped_by, deadline = "", math.inf

        def pass_on(number: int, frame: object) -> None:
            nonlocal stopped_by, deadline
            stopped_by = signal.Signals(number).name
            process.send_signal(number)
            if not self.tests.options.usepdb:  # where Ctrl-C only ends a command
                deadline = min(deadline, time.monotonic() + SECONDS_TO_SAVE)

        def limit_start() -> None:  # another plugin's import may hang before ours is loaded
            signal.alarm(limits.outside_tests(self.case_timeout))

        # Not a pipe, which a process that a test left behind would hold open.
        with tempfile.TemporaryFile() as stderr:
            # It stays in our process group, since a debugger needs the terminal.
            options = {"stderr": stderr, "process_group": None, "preexec_fn": limit_start}
            with started(command, environment, SECONDS_TO_SAVE, **options) as process:
                with handling(stopping_signals(), pass_on):
                    importlib.import_module("cutecheck.run.aftermath")  # while pytest starts
                    while process.returncode is None and time.monotonic() < deadline:
                        with contextlib.suppress(subprocess.TimeoutExpired):
                            process.wait(1)
                process.kill()
            stderr.seek(0)
            return process.returncode, stderr.read().decode(errors="replace"), stopped_by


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
