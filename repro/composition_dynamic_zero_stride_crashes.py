# /// cutecheck
# title = "composition divides by a stride that is 0 at run time"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "host code ends with SIGFPE"
# workaround = "make a stride that may be 0 static, or copy the expanded tensor"
# diagnostic = "Floating point exception ... in run_compiled_program"
# lookalike = "Floating point exception"
# ///
"""(4,2):(1,8) is composed with 2:d. A stride of 0 is a broadcast, so both offsets of the result are then 0.

Control: d = 1 at run time.
Subject: d = 0 at run time, as in a tensor that torch has expanded.
"""

import ctypes
import multiprocessing
import os
import platform
import re
import resource
import signal
import sys
from collections.abc import Callable
from typing import Any

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Host code runs with no GPU, though before 4.5 it needs a driver.
os.environ["CUTE_DSL_ARCH"] = "sm_90a"

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


@cute.jit
def store_second_offset(start: cute.Pointer) -> None:
    memory = cute.make_tensor(start, cute.make_layout(3))
    result = cute.composition(cute.make_layout((4, 2), stride=(1, 8)), cute.make_layout(2, stride=memory[0]))
    memory[1], memory[2] = cute.size(result), result(1)


def size_and_second_offset(stride: int) -> list[int]:
    array = (ctypes.c_int32 * 3)(stride, -1, -1)
    start = make_ptr(cutlass.Int32, ctypes.addressof(array))
    cute.compile(store_second_offset, start)(start)
    return array[1:]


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
    if platform.machine() != "x86_64":
        print(f"CANNOT TELL: an integer division by 0 does not trap on {platform.machine()}")
        return 125
    control = in_child(lambda: size_and_second_offset(1))
    if control != "[2, 1]":
        print(f"CANNOT TELL: a stride of 1 gives {control:.300}")
        return 125
    got = in_child(lambda: size_and_second_offset(0))
    if got == "[2, 0]":
        print(f"RIGHT: a stride of 0 gives {got:.300}")
        return 0
    if got == "SIGFPE":
        print(f"BUG: a stride of 0 gives {got}; right is [2, 0]")
        return 1
    print(f"OTHER SYMPTOM: a stride of 0 gives {got:.300}; right is [2, 0]")
    return 125


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    composes = finding.operation.endswith(("composition", "_product", "_divide", "local_tile"))
    shows = finding.symptom.startswith("SIGFPE") if finding.cpu == "x86_64" else finding.kind == "wrong"
    if finding.subject != "run-time" or not composes or not shows:
        return False
    leaves = [leaf for tiler in finding.facts["tilers"] for leaf in tiler["leaves"]]
    return any(leaf["stride"] == 0 and "stride" in leaf["run_time"] for leaf in leaves)


if __name__ == "__main__":
    sys.exit(main())
