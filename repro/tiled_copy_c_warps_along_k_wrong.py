# /// cutecheck
# title = "make_tiled_copy_C sends warps that differ along K outside the tile"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "thread 64 starts at (0, 16) of a 16 x 16 tile"
# workaround = "partition C with the MMA's own partition_C"
# ///
"""Warps that differ only along K hold the same elements of C, as partition_C says. tv_layout_C_tiled
has no mode for K, so make_tiled_copy_C lets their index run on along N, past the tile.

Control: partition_C, for 1 x 2 x 2 warps of m16n8k8. Thread 64 is the first of the second half of K.
Subject: partition_S of the copy that is made to match it.
"""

import os
import re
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
    from cutlass.cute.nvgpu import warp
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


@cute.jit
def first_coordinate(by_copy: cutlass.Constexpr) -> str:
    mma = cute.make_tiled_mma(warp.MmaF16BF16Op(cutlass.Float16, cutlass.Float32, (16, 8, 8)), (1, 2, 2))
    tile = cute.make_identity_tensor((16, 16))
    share = mma.get_slice(64).partition_C(tile)
    if cutlass.const_expr(by_copy):
        atom = cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), cutlass.Float32)
        share = cute.make_tiled_copy_C(atom, mma).get_slice(64).partition_S(tile)
    return str(share[0])


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: first_coordinate(False))
    if control != "(0, 0)":
        print(f"CANNOT TELL: partition_C gives {control:.300}")
        return 125
    got = attempt(lambda: first_coordinate(True))
    if got == "(0, 0)":
        print(f"RIGHT: the copy gives {got:.300}")
        return 0
    if got == "(0, 16)":
        print(f"BUG: the copy gives {got}; right is (0, 0)")
        return 1
    print(f"OTHER SYMPTOM: the copy gives {got:.300}; right is (0, 0)")
    return 125


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    if finding.operation not in ("make_tiled_copy_C", "retile") or finding.kind != "wrong":
        return False
    along_k, stride = finding.facts["warps"][2]
    if finding.operation == "retile":  # it takes the tile's shape from the same layout
        return bool(along_k > 1 and finding.facts["operand"] == "C" and "have the sizes" in finding.symptom)
    # The first wrong thread is the first whose warp is not at 0 along K.
    return bool(along_k > 1 and finding.symptom.startswith(f"thread {32 * stride} has"))


if __name__ == "__main__":
    sys.exit(main())
