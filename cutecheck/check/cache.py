"""Compiled kernels, kept between runs. It holds code, never a verdict, and any doubt is a miss."""

import base64
import contextlib
import hashlib
import json
import math
import os
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from cutecheck.base.errors import UnableError
from cutecheck.base.files import write_atomically
from cutecheck.base.paths import PACKAGE, SUITE_ROOT
from cutecheck.host import fingerprint
from cutecheck.host.programs import find_program
from cutecheck.host.release import release
from cutecheck.results.record import KernelResult

MOST_BYTES = 512 * 2**20
LOCK_SECONDS = 20  # after which a worker compiles for itself, so that another's hang is not its own
SHAPING_VARIABLES = (
    "CUTE_",
    "CUTLASS_",
    "CUDA_TOOLKIT",
    "CUDA_HOME",
    "CUDA_PATH",
    "NVVM_",
    "PTXAS_",
    "MLIR_",
    "LLVM_",
)
BUILDERS = ("check/build.py", "check/cache.py", "check/host_code.py", "host/dsl*.py", "standalone/*.py")
KERNELS = SUITE_ROOT / "kernels"


@dataclass(frozen=True)
class Artifact:
    ptx: str
    resources: KernelResult
    code: bytes  # empty if this machine can't launch it


@dataclass(frozen=True)
class KernelCache:
    folder: Path

    def key(self, kernel: Any, *shaping: object) -> str | None:
        """None where we can't vouch for the source: outside our kernels/, or edited as this process ran."""
        # Ours import only each other and the DSL. Another project's `kernels` may import anything.
        file = getattr(sys.modules[type(kernel).__module__], "__file__", None)
        if not file or not Path(file).resolve().is_relative_to(KERNELS):
            return None
        stamp = self.stamp()
        return stamp and hashlib.sha256(repr((kernel, shaping, stamp)).encode()).hexdigest()

    def stamp(self) -> str | None:
        """Of all that every entry depends on: the DSL, its settings and our sources."""
        if not (sources := _digest_of_sources()):
            return None
        variables = sorted(item for item in os.environ.items() if _shapes_code(item[0]))
        # One install may hold two builds of the compiler, and choose by the driver.
        tools = (release().cuda, sys.version, find_program("cuobjdump"))
        return hashlib.sha256(repr((variables, tools, sources)).encode()).hexdigest()

    @contextlib.contextmanager
    def claim(self, key: str) -> Iterator[None]:
        """Keep two workers from compiling one kernel at once. Entries are safe without it."""
        with contextlib.ExitStack() as held:
            with contextlib.suppress(OSError, NotImplementedError):  # some file systems have no locks
                held.enter_context(FileLock(self.folder / "locks" / key[:3], timeout=LOCK_SECONDS))
            yield

    def get(self, key: str) -> Artifact | None:
        if not (body := self.read(key)):
            return None
        ptx, resources, code = json.loads(body)
        return Artifact(ptx, KernelResult(**resources), base64.b64decode(code))

    def put(self, key: str, artifact: Artifact) -> None:
        fields = [artifact.ptx, vars(artifact.resources), base64.b64encode(artifact.code).decode()]
        self.write(key, json.dumps(fields).encode())

    def read(self, key: str) -> bytes | None:
        path = self.folder / key
        try:
            entry = path.read_bytes()
        except OSError:
            return None
        if entry[:32] != _seal(key, entry[32:]):
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return zlib.decompress(entry[32:])

    def write(self, key: str, content: bytes, since: float = math.inf) -> None:
        """`since` is the start of the process that made the key, if that is another."""
        if _may_be_stale(since):  # the compile may have read a file that the key does not describe
            return
        body = zlib.compress(content, 1)
        with contextlib.suppress(OSError, UnableError):
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self.folder / key, _seal(key, body) + body)

    def trim(self, most_bytes: int = MOST_BYTES) -> None:
        """Drop the entries that were used longest ago."""
        entries = []
        with contextlib.suppress(OSError):
            for path in self.folder.iterdir():
                with contextlib.suppress(FileNotFoundError):  # another run is trimming too
                    entries += [(path.stat(), path)] if path.is_file() else []
            for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
                most_bytes -= status.st_size
                if most_bytes < 0:
                    path.unlink(missing_ok=True)


def _shapes_code(variable: str) -> bool:
    """`cute.compile` never reads the DSL's own cache, which `matrix` moves for every run."""
    return variable.startswith(SHAPING_VARIABLES) and variable != "CUTE_DSL_CACHE_DIR"


def _seal(key: str, body: bytes) -> bytes:
    """It covers the key, so that a whole entry under the wrong name is damage too."""
    return hashlib.sha256(key.encode() + body).digest()


@cache
def _our_sources() -> list[Path]:
    return [*sorted(KERNELS.rglob("*.py")), *(path for x in BUILDERS for path in sorted(PACKAGE.glob(x)))]


def _may_be_stale(since: float = math.inf) -> bool:
    return fingerprint.changed_since_start([*_our_sources(), *fingerprint.dsl_files()], since)


@cache
def _digest_of_sources() -> str | None:
    """None if one was saved since this process began. After a later save, nothing more is written."""
    digest = hashlib.sha256(fingerprint.content_digest().encode())
    with contextlib.suppress(FileNotFoundError):
        for path in _our_sources():
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return None if _may_be_stale() else digest.hexdigest()
