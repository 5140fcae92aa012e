"""The very machine code that the JIT made of a host function, and the way to call it. It uses private APIs.

What the DSL exports is compiled anew, and so is other code than a user's call runs.
"""

import ctypes
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from cutecheck.host.release import release


@dataclass(frozen=True)
class MachineCode:
    object_file: bytes
    entry: str  # it takes an array with the address of each argument, and of the result

    @classmethod
    def of(cls, compiled: Any) -> "MachineCode":
        with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
            compiled.engine.dump_to_object_file(f"{folder}/code.o")
            return cls(Path(folder, "code.o").read_bytes(), f"_mlir__mlir_ciface_{compiled.function_name}")

    def load(self) -> Callable[..., None]:
        """The function takes the DSL's pointers, and an int for each Int32."""
        from cutlass.cute.runtime import load_module

        with tempfile.NamedTemporaryFile(suffix=".o") as file:
            Path(file.name).write_bytes(self.object_file)
            engine = load_module(file.name).engine

        def call(*given: Any) -> None:
            status = ctypes.c_int32()
            values = [ctypes.c_int32(x) if isinstance(x, int) else ctypes.c_void_p(x._pointer) for x in given]
            addresses = (ctypes.c_void_p * (len(values) + 1))(*map(ctypes.addressof, [*values, status]))
            if not (start := engine.lookup(self.entry)):
                raise RuntimeError(f"the kept code has no {self.entry}: run with --no-cache")
            ctypes.CFUNCTYPE(None, ctypes.c_void_p)(start)(addresses)
            if status.value:
                raise RuntimeError(f"the host code returned {status.value}")

        return call


def can_keep_machine_code() -> bool:
    """A later release may call its functions in another way, and is added here once it has been tried."""
    return release().version.startswith(("4.5.", "4.6.", "4.7.", "4.8.", "4.9."))


@cache
def processor() -> list[str]:
    """The JIT compiles for this one, and a cache may be shared between machines."""
    first = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    return re.findall(r"^(?:model|flags|Features|CPU part).*", first, re.MULTILINE)
