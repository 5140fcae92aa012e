# /// cutecheck
# title = "a vector of 9, 17, 25 or 33 BFloat16 values aborts the compiler in host code"
# dsl = ">=4.5.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the process ends with SIGABRT"
# workaround = "load one more value or one fewer, or recast the tensor to a 16-bit integer"
# diagnostic = "LLVM ERROR: Do not know how to soft promote this operator's operand!"
# lookalike = ["Fatal Python error: Aborted", "Aborted (core dumped)"]
# ///
"""The vector is only loaded and stored. It runs on the host, and was measured with AVX512-BF16.

Control: the same copy of nine Int16 values.
"""

import ctypes
import multiprocessing
import os
import re
import resource
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

SIZE = 9
RIGHT = "[1, 2, 3, 4, 5, 6, 7, 8, 9]"


@cute.jit
def copy_vector(start: cute.Pointer) -> None:
    cute.make_tensor(start + 16, SIZE).store(cute.make_tensor(start, SIZE).load())


def loaded_bits(dtype: Any) -> list[int]:
    memory = (ctypes.c_int16 * 32)(*range(1, 1 + SIZE))
    start = make_ptr(dtype, ctypes.addressof(memory))
    cute.compile(copy_vector, start)(start)
    return list(memory[16 : 16 + SIZE])


def in_child(call: Callable[[], object]) -> str:
    """What the call returns or raises in a child process, or the signal that ends it."""

    def report() -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        try:
            text = str(call())
        except Exception as error:
            text = f"{type(error).__name__}: {error}"
        sender.send(" ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())[:300])

    try:
        receiver, sender = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(target=report)
        child.start()
        child.join()
        return receiver.recv() if receiver.poll() else signal.Signals(-(child.exitcode or 0)).name
    except Exception as error:
        return f"no answer from the child: {error!r}"


def main() -> int:
    if "avx512_bf16" not in Path("/proc/cpuinfo").read_text():
        print("CANNOT TELL: this CPU has no AVX512-BF16, and the host's code depends on the CPU")
        return 125
    if (control := in_child(lambda: loaded_bits(cutlass.Int16))) != RIGHT:
        print(f"CANNOT TELL: Int16 gives {control:.300}")
        return 125
    got = in_child(lambda: loaded_bits(cutlass.BFloat16))
    verdict = {RIGHT: "RIGHT", "SIGABRT": "BUG"}.get(got, "OTHER SYMPTOM")
    print(f"{verdict}: BFloat16 gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    if finding.subject != "tensors" or not finding.symptom.startswith("SIGABRT"):
        return False
    facts, size = finding.facts, len(finding.facts["offsets"])
    is_vector = facts["access"] in ("load", "load_if") and size > 1
    return is_vector and facts["types"][-1] == "BFloat16" and size % 8 == 1


if __name__ == "__main__":
    sys.exit(main())
