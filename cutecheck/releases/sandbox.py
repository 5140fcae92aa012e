"""One use of a build's environment, with empty caches, so that no other build's kernels can answer for it."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cutecheck import paths
from cutecheck.errors import UnableError
from cutecheck.releases.environments import Environment, prepare
from cutecheck.releases.names import Build

CACHES = {
    "TMPDIR": "tmp",
    "XDG_CACHE_HOME": "cache",
    "CUTE_DSL_CACHE_DIR": "cache/cute-dsl",
    "QUACK_CACHE_DIR": "cache/quack",
    "FLASH_ATTENTION_CUTE_DSL_CACHE_DIR": "cache/flash-attention",
    "TORCHINDUCTOR_CACHE_DIR": "cache/inductor",
    "TRITON_CACHE_DIR": "cache/triton",
}
SETTING = re.compile(r"([A-Za-z_]\w*)=(.*)", re.ASCII | re.DOTALL)
PLACEHOLDER = re.compile(r"\$?\{\w*\}|\{env\b")
SECONDS_TO_STOP = 30


@dataclass(frozen=True)
class Sandbox:
    environment: Environment
    variables: dict[str, str]

    def cutecheck(self, arguments: Sequence[str | Path], log: Path) -> int:
        """Run one of our commands here. If we are stopped, it gets time to save and to end its workers."""
        command = [self.environment.python, "-P", "-m", "cutecheck", *arguments]
        with log.open("wb") as file:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                env=self.variables,
                process_group=0,
            )
        try:
            return process.wait()
        except BaseException:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
            raise


def parse_settings(texts: Sequence[str]) -> dict[str, str]:
    """The values of `--env`."""
    settings = {}
    for text in texts:
        match = SETTING.fullmatch(text)
        if not match:
            raise UnableError(f"--env takes NAME=VALUE, such as 'MY_CACHE={{env}}/kernels', not {text!r}")
        # A misspelt placeholder would name one folder for all builds.
        if unknown := [found for found in PLACEHOLDER.findall(match[2]) if found != "{env}"]:
            raise UnableError(f"--env {text!r} holds {unknown[0]}; the only placeholder is {{env}}")
        settings[match[1]] = match[2]
    return settings


@contextmanager
def sandbox(build: Build, settings: dict[str, str]) -> Iterator[Sandbox]:
    environment = prepare(build)
    # Not under the environment: sockets are made in TMPDIR, and their paths can't pass 107 bytes.
    with tempfile.TemporaryDirectory(prefix="cutecheck-", ignore_cleanup_errors=True) as scratch:
        caches = {name: Path(scratch, folder) for name, folder in CACHES.items()}
        for folder in caches.values():
            folder.mkdir()
        # Our own cache is keyed by the DSL's content, so all builds can share it.
        (caches["XDG_CACHE_HOME"] / paths.cache_home().name).symlink_to(paths.cache_home())
        variables = {**os.environ, **{name: str(folder) for name, folder in caches.items()}}
        variables |= {name: value.replace("{env}", scratch) for name, value in settings.items()}
        variables["VIRTUAL_ENV"] = str(environment.root)
        variables["PATH"] = f"{environment.python.parent}{os.pathsep}{variables.get('PATH', os.defpath)}"
        yield Sandbox(environment, variables)


def unwind_on_termination() -> None:
    """Let a kill stop our children and remove their folders, as Ctrl-C does."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda number, _: sys.exit(128 + number))
