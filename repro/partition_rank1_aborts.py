# /// cutecheck
# title = "partitioning a rank-1 shape or tensor for an MMA aborts"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the process ends with SIGABRT"
# workaround = "give the shape or tensor two modes"
# diagnostic = "terminate called ... in tiled_mma_partition*"
# lookalike = ["vector::_M_range_check", "std::bad_variant_access", "wrong index for variant"]
# ///
"""An MMA's operands have two modes, so partition_shape_C and partition_A must refuse an input with one.

Control: both calls on (64,16), for one m16n8k16 atom.
Subject: both on (64,). The bug shows while either aborts.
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
# Tracing is enough, and needs no driver.
os.environ.update(CUTE_DSL_ARCH="sm_90a", CUTE_DSL_DRYRUN="1")

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.nvgpu import warp
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

# The errors by which the DSL rejects an input on purpose.
REFUSAL = re.compile(r"\w*(Value|Type|NotImplemented|MLIR|Op|UserCode)Error:")


def tiled_mma() -> cute.TiledMma:
    return cute.make_tiled_mma(warp.MmaF16BF16Op(cutlass.Float16, cutlass.Float32, (16, 8, 16)))


@cute.jit
def partition_shape_c(shape: cutlass.Constexpr) -> str:
    return str(tiled_mma().partition_shape_C(shape))


@cute.jit
def partition_a(shape: cutlass.Constexpr) -> str:
    return str(tiled_mma().get_slice(0).partition_A(cute.make_identity_tensor(shape)).shape)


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


def both_calls(*shape: int) -> tuple[str, str]:
    return in_child(lambda: partition_shape_c(shape)), in_child(lambda: partition_a(shape))


def main() -> int:
    control = both_calls(64, 16)
    if control != ("((2, 2), 4, 2)", "((2, 2, 2), 4, 1)"):
        print(f"CANNOT TELL: a shape of rank 2 gives {control}")
        return 125
    got = both_calls(64)
    summary = f"at rank 1, partition_shape_C gives {got[0]} and partition_A gives {got[1]}"
    not_refused = {outcome for outcome in got if not REFUSAL.match(outcome)}
    if not not_refused:
        print(f"RIGHT: {summary}")
        return 0
    if not_refused == {"SIGABRT"}:
        print(f"BUG: {summary}; right is an error from each")
        return 1
    print(f"OTHER SYMPTOM: {summary}; right is an error from each")
    return 125


if __name__ == "__main__":
    sys.exit(main())
