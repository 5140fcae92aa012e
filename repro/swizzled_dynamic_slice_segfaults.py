# /// cutecheck
# title = "slicing a swizzled tensor of run-time shape segfaults"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3255"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the process ends with SIGSEGV"
# workaround = "make the shape static"
# diagnostic = ["Segmentation fault ... in get_layout", "expects no error(`x`) in layout"]
# lookalike = ["Segmentation fault", "Segfault encountered"]
# ///
"""A swizzled 128x64 block is tiled over a matrix. One block is sliced out, and asked for its shape.

Control: the matrix is 256x256 at compile time.
Subject: its extents are known only at run time.
"""

import multiprocessing
import os
import re
import resource
import signal
import sys
from collections.abc import Callable
from typing import Any

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Tracing is enough, and needs no driver.
os.environ.update(CUTE_DSL_ARCH="sm_90a", CUTE_DSL_DRYRUN="1")

try:
    import cutlass
    import cutlass.cute as cute
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

# The errors by which the DSL rejects an input on purpose.
REFUSAL = re.compile(r"\w*(Value|Type|NotImplemented|MLIR|Op|UserCode)Error:")


@cute.jit
def block_shape(run_time_extent: cutlass.Int32, static: cutlass.Constexpr) -> str:
    extent = 256 if cutlass.const_expr(static) else run_time_extent
    plain = cute.make_layout((128, 64), stride=(64, 1))
    block = cute.make_composed_layout(cute.make_swizzle(3, 4, 3), 0, plain)
    pointer = cute.make_ptr(cutlass.Float16, 0, assumed_align=16)
    matrix = cute.make_tensor(pointer, cute.tile_to_shape(block, (extent, extent), (0, 1)))
    return str(matrix[(None, 0), (None, 0)].shape)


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
    control = in_child(lambda: block_shape(256, True))
    if control != "(128, 64)":
        print(f"CANNOT TELL: a static shape gives {control:.300}")
        return 125
    got = in_child(lambda: block_shape(256, False))
    if got == "(128, 64)" or REFUSAL.match(got):
        print(f"RIGHT: a run-time shape gives {got}")
        return 0
    if got == "SIGSEGV":
        print("BUG: a run-time shape gives SIGSEGV; right is a block of (128, 64), or an error")
        return 1
    print(f"OTHER SYMPTOM: a run-time shape gives {got}; right is a block of (128, 64), or an error")
    return 125


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    if finding.operation != "swizzled slice_" or not finding.symptom.startswith("SIGSEGV"):
        return False
    layout = finding.facts["layout"]
    return layout["is_tensor"] and any(leaf["run_time"] for leaf in layout["leaves"])


if __name__ == "__main__":
    sys.exit(main())
