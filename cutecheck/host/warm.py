"""Run a script in a fork of a process that has already made its slow imports.

The fork has what a new interpreter would have after those imports. Where that is in doubt, the script gets a
new interpreter, and `Ran.why_fresh` says so.
"""

import atexit
import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from cutecheck.host import forker
from cutecheck.host.isolate import Ending, run_isolated, started
from cutecheck.host.opening import Opening, opening_of

MOST_PROCESSES = 4  # each holds a DSL, imported with other settings
PASSING_VARIABLE = "PYTEST_CURRENT_TEST"  # no import reads it


@dataclass(frozen=True)
class Ran(Ending):
    why_fresh: str = ""  # nothing if it ran in a fork


class WarmPython:
    """It runs one script at a time. Its processes end with `close`, or with the caller."""

    def __init__(self, python: str | Path = sys.executable) -> None:
        self.python = python
        self.seconds_to_import = 0.0  # beyond a run's limit, when the imports are still to be made
        self._forkers: dict[tuple[Opening, Path | None], _Forker] = {}  # in the order of their last use
        atexit.register(self.close)

    def run(
        self,
        script: Path,
        arguments: Sequence[str | Path] = (),
        *,
        timeout: float | None,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        launcher: str = "",
    ) -> Ran:
        """As `python SCRIPT ARGUMENTS`, or with a launcher as `python -c LAUNCHER SCRIPT ARGUMENTS`.

        With no `cwd` it runs in an empty folder. The DSL notes the folder at its import, so another `cwd`
        costs another import.
        """
        environment, script = dict(os.environ if env is None else env), script.absolute()
        words, beside = [str(script), *map(str, arguments)], script.resolve().parent
        lasting = {name: value for name, value in environment.items() if name != PASSING_VARIABLE}
        opening = opening_of(script.read_bytes(), lasting)
        obstacle = "it does not open with a slow import"
        with_imports = timeout and timeout + self.seconds_to_import
        if opening.packages:
            warm = self._forker_for(opening, cwd and cwd.absolute(), with_imports)
            obstacle = warm.obstacle or warm.shadowed_in(beside)
        if obstacle:
            command = [self.python, *(["-c", launcher] if launcher else []), *words]
            with tempfile.TemporaryDirectory(prefix="cutecheck-") as empty:
                ending = run_isolated(command, with_imports, cwd or Path(empty), environment)
            return Ran(**vars(ending), why_fresh=obstacle)
        request = {
            "argv": ["-c", *words] if launcher else words,
            "code": launcher,
            "first_on_path": "" if launcher else str(beside),
            "environment": environment,
            "timeout": timeout,
        }
        return warm.fork(request)

    def close(self) -> None:
        while self._forkers:
            self._forkers.popitem()[1].close()

    def _forker_for(self, opening: Opening, cwd: Path | None, timeout: float | None) -> "_Forker":
        warm = self._forkers.pop((opening, cwd), None)
        if warm is None or not (warm.is_open or warm.obstacle):
            while len(running := [key for key, x in self._forkers.items() if x.is_open]) >= MOST_PROCESSES:
                self._forkers.pop(running[0]).close()
            warm = _Forker(self.python, opening, cwd, timeout)
        self._forkers[opening, cwd] = warm
        return warm


class _Forker:
    def __init__(self, python: str | Path, opening: Opening, cwd: Path | None, timeout: float | None) -> None:
        self._held, self.is_open, self._owns_folder = contextlib.ExitStack(), True, cwd is None
        self._cwd = cwd or Path(self._held.enter_context(tempfile.TemporaryDirectory(prefix="cutecheck-")))
        self.obstacle, self._modules = "the imports did not end", list[str]()
        try:
            self._start(python, opening, timeout)
        finally:
            if self.obstacle:
                self.close()

    def _start(self, python: str | Path, opening: Opening, timeout: float | None) -> None:
        self._line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._held.enter_context(self._line)
        with theirs, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            command = [python, "-P", forker.__file__, str(theirs.fileno()), *opening.packages]
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            self._process = self._held.enter_context(
                started(
                    command, dict(opening.variables), cwd=self._cwd, pass_fds=[theirs.fileno()], **streams
                )
            )
            theirs.close()
            self._line.settimeout(timeout)
            with contextlib.suppress(TimeoutError):
                if greeting := self._line.recv(forker.LONGEST_MESSAGE):
                    self.obstacle, self._modules = json.loads(greeting)
            self._line.settimeout(None)
            self._said = _text(out), _text(err)  # a new interpreter would say it too

    def shadowed_in(self, folder: Path) -> str:
        """Python looks beside the script first."""
        beside = [x for x in folder.iterdir() if x.name.partition(".")[0] in self._modules]
        modules = [x for x in beside if x.suffix in (".py", ".pyc", ".so") or (x / "__init__.py").exists()]
        return f"{modules[0].name} beside it takes a module's place" if modules else ""

    def fork(self, request: dict[str, Any]) -> Ran:
        request["cwd"] = str(self._cwd)
        if self._owns_folder:
            shutil.rmtree(self._cwd, ignore_errors=True)
            self._cwd.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            answer = b""
            try:
                with contextlib.suppress(ConnectionError):
                    socket.send_fds(self._line, [json.dumps(request).encode()], [out.fileno(), err.fileno()])
                    answer = self._line.recv(forker.LONGEST_MESSAGE)
            finally:
                if not answer:  # we were interrupted, or it was killed
                    self.close()
            status, timed_out = json.loads(answer) if answer else (self._process.returncode, False)
            stdout, stderr = self._said[0] + _text(out), self._said[1] + _text(err)
        return Ran(status=status, timed_out=timed_out, stdout=stdout, stderr=stderr)

    def close(self) -> None:
        self.is_open = False
        self._held.close()


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")
