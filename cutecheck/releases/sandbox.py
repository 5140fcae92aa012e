"""One use of a build's environment, with empty caches, so that no other build's kernels can answer for it."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cutecheck.base import paths
from cutecheck.base.errors import UnableError
from cutecheck.base.files import writable_folder
from cutecheck.host.isolate import Ending, run_logged
from cutecheck.host.programs import find_program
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
TOOLS = ("cuobjdump", "compute-sanitizer")
KERNEL_CACHE = "kernels"


@dataclass(frozen=True)
class Sandbox:
    environment: Environment
    variables: dict[str, str]

    def cutecheck(self, arguments: Sequence[str | Path], log: Path, seconds: float | None = None) -> Ending:
        """Run one of our commands here."""
        command = [self.environment.python, "-P", "-m", "cutecheck", *arguments]
        return run_logged(command, log, seconds, self.variables)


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
        wanted = {name: f"{{env}}/{folder}" for name, folder in CACHES.items()} | settings
        variables = os.environ | {name: _filled_in(value, scratch) for name, value in wanted.items()}
        _share_kernel_cache(Path(scratch, CACHES["XDG_CACHE_HOME"]))
        variables["VIRTUAL_ENV"] = str(environment.root)
        # The caller's tools may come from wheels, which are looked for only in a process's own environment.
        tools = [Path(found).parent for found in map(find_program, TOOLS) if found]
        folders = [environment.python.parent, variables.get("PATH", os.defpath), *tools]
        variables["PATH"] = os.pathsep.join(map(str, folders))
        yield Sandbox(environment, variables)


def _filled_in(value: str, scratch: str) -> str:
    """The folder is made: given a missing TMPDIR, programs go back to /tmp, which all builds share."""
    filled = value.replace("{env}", scratch)
    if value.startswith("{env}/"):
        path = Path(filled)
        (path.parent if path.suffix else path).mkdir(parents=True, exist_ok=True)
    return filled


def _share_kernel_cache(caches: Path) -> None:
    """Ours is keyed by the DSL's content. pytest's, which lies beside it, may hold a project's kernels."""
    link = caches / paths.cache_home().name / KERNEL_CACHE
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(writable_folder(paths.cache_home() / KERNEL_CACHE))
