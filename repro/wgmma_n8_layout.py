# /// cutecheck
# title = "WGMMA's C layout at N = 8 has one mode fewer than in C++"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3254"
# dsl = []
# cuda = ">=12"
# gpu = "none"
# symptom = "tv_layout_C gives a thread another element than the PTX manual does"
# ///
"""WGMMA's accumulator layout must equal the PTX manual's as a function.

Control: m64n16k16.
Subject: m64n8k16. C++ spells it with a trailing mode of extent 1, and the DSL without. Either passes.
"""

import itertools
import os
import re
import sys
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Tracing is enough, and needs no driver.
os.environ.update(CUTE_DSL_ARCH="sm_90a", CUTE_DSL_DRYRUN="1")

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.nvgpu import warpgroup

    # OperandMajorMode moved from warpgroup to nvgpu in 4.5.
    Major = (cute.nvgpu if hasattr(cute.nvgpu, "OperandMajorMode") else warpgroup).OperandMajorMode
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

CPP_SHAPE = "((4,8,4),(2,2,1))"
EQUAL, DIFFERENT = "the manual's layout", "another layout than the manual's"


def manual(thread: int, value: int) -> tuple[int, int]:
    warp, group, lane_in_group = thread // 32, thread % 32 // 4, thread % 4
    return 16 * warp + group + 8 * (value // 2 % 2), 8 * (value // 4) + 2 * lane_in_group + value % 2


def compare(layout: cute.Layout, n: int) -> str:
    sizes = cute.size(layout, mode=[0]), cute.size(layout, mode=[1])
    if sizes != (128, n // 2):
        return f"{DIFFERENT}: {sizes} threads and values; right is {(128, n // 2)}"
    for thread, value in itertools.product(range(128), range(n // 2)):
        column, row = divmod(layout((thread, value)), 64)
        if (row, column) != (right := manual(thread, value)):
            return f"{DIFFERENT}: value {value} of thread {thread} is {(row, column)}; right is {right}"
    return EQUAL


@cute.jit
def check(n: cutlass.Constexpr) -> str:
    smem = warpgroup.OperandSource.SMEM
    op = warpgroup.MmaF16BF16Op(cutlass.Float16, cutlass.Float32, (64, n, 16), smem, Major.K, Major.K)
    layout = cute.make_mma_atom(op).tv_layout_C
    print(f"N = {n} in the DSL: {layout}")
    return compare(layout, n)


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: check(16))
    if control != EQUAL:
        print(f"CANNOT TELL: N = 16 gives {control:.300}")
        return 125
    got = attempt(lambda: check(8))
    print(f"N = 8 in C++:     {CPP_SHAPE} is the shape")
    if got == EQUAL:
        print(f"RIGHT: N = 8 gives {got}, in all 512 elements")
        return 0
    if got.startswith(DIFFERENT):
        print(f"BUG: N = 8 gives {got}")
        return 1
    print(f"OTHER SYMPTOM: N = 8 gives {got:.300}; right is {EQUAL}")
    return 125


if __name__ == "__main__":
    sys.exit(main())
