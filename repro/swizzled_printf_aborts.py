# /// cutecheck
# title = "printf of a tensor with a swizzled layout aborts the compiler"
# upstream = "https://github.com/NVIDIA/cutlass/issues/2695"
# dsl = "<4.4.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the process ends with SIGABRT"
# workaround = "print the memory through a plain layout"
# lookalike = [
#   "Fatal Python error: Aborted ... in compile",
#   "Fatal Python error: Aborted",
#   "Aborted (core dumped)",
# ]
# ///
"""A kernel prints 512 f16 values in shared memory. It is compiled, and not run.

Control: the layout is 512:1.
Subject: it is Swizzle<3,3,3> over 512:1.
"""

import multiprocessing
import os
import re
import resource
import signal
import sys
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Code for another target than this one is compiled but never loaded, so it needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_89"

try:
    import cutlass
    import cutlass.cute as cute
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

# The errors by which the DSL rejects an input on purpose.
REFUSAL = re.compile(r"\w*(Value|Type|NotImplemented|MLIR|Op|UserCode)Error:")


@cute.kernel
def print_smem(swizzled: cutlass.Constexpr) -> None:
    layout = cute.make_layout(512)
    if cutlass.const_expr(swizzled):
        layout = cute.make_composed_layout(cute.make_swizzle(3, 3, 3), 0, layout)
    cute.printf("{}", cute.make_tensor(cute.arch.alloc_smem(cutlass.Float16, 512, 16), layout))


@cute.jit
def launch(swizzled: cutlass.Constexpr) -> None:
    print_smem(swizzled).launch(grid=(1, 1, 1), block=(1, 1, 1))


def build(swizzled: bool) -> str:
    cute.compile(launch, swizzled, options="--gpu-arch sm_90a")
    return "a kernel"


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
    control = in_child(lambda: build(swizzled=False))
    if control != "a kernel":
        print(f"CANNOT TELL: the plain layout gives {control:.300}")
        return 125
    got = in_child(lambda: build(swizzled=True))
    if got == "a kernel" or REFUSAL.match(got):
        print(f"RIGHT: the swizzled layout gives {got}")
        return 0
    if got == "SIGABRT":
        print("BUG: the swizzled layout gives SIGABRT; right is a kernel, or an error")
        return 1
    print(f"OTHER SYMPTOM: the swizzled layout gives {got}; right is a kernel, or an error")
    return 125


if __name__ == "__main__":
    sys.exit(main())
