# /// cutecheck
# title = "an even number of Float32 values, cast to Float16 as a vector, aborts the compiler in host code"
# dsl = ">=4.7.1,<4.8"
# cuda = ">=12"
# gpu = "none"
# symptom = "the process ends with SIGABRT"
# workaround = "cast each value alone, or an odd number of them"
# lookalike = ["Fatal Python error: Aborted", "Aborted (core dumped)"]
# ///
"""Each value is a Float16 already, so the cast is exact. A vector of BFloat16 goes the same way.

Control: the same cast of three values.
"""

import ctypes
import multiprocessing
import os
import re
import resource
import signal
import struct
import sys
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

VALUES = [1.5, -2.0, 0.25]


@cute.jit
def narrow(source: cute.Pointer, target: cute.Pointer, size: cutlass.Constexpr) -> None:
    cute.make_tensor(target, size).store(cute.make_tensor(source, size).load().to(cutlass.Float16))


def narrowed(size: int) -> list[float]:
    floats, halves = (ctypes.c_float * 3)(*VALUES), (ctypes.c_uint16 * 3)()
    source = make_ptr(cutlass.Float32, ctypes.addressof(floats))
    target = make_ptr(cutlass.Float16, ctypes.addressof(halves))
    cute.compile(narrow, source, target, size)(source, target)
    return list(struct.unpack("3e", halves)[:size])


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
    if (control := in_child(lambda: narrowed(3))) != str(VALUES):
        print(f"CANNOT TELL: three values give {control}")
        return 125
    got, right = in_child(lambda: narrowed(2)), str(VALUES[:2])
    verdict = {right: "RIGHT", "SIGABRT": "BUG"}.get(got, "OTHER SYMPTOM")
    print(f"{verdict}: two values give {got}; right is {right}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
