# /// cutecheck
# title = "retile misorders an MMA's values when a permutation reorders the repeats"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the rows are 0, 1, 32, 33, and the copy has 0, 32, 1, 33"
# workaround = "use a permutation that keeps the MMA's repeats in order"
# ///
"""retile views an MMA's fragment in the order of a copy, so value i of both must be one element. Here one
m16n8k16 atom repeats four times along M, and thread 0 names the first row of each repeat.

Control: M is 64, in order.
Subject: M is permuted by (32,2):(2,1). retile takes the fragment's repeats to be in the order of their rows.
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
def first_rows(permuted: cutlass.Constexpr) -> str:
    along_m = cute.make_layout((32, 2), stride=(2, 1)) if cutlass.const_expr(permuted) else 64
    op = warp.MmaF16BF16Op(cutlass.Float16, cutlass.Float32, (16, 8, 16))
    mma = cute.make_tiled_mma(op, (1, 1, 1), (along_m, 8, 16))
    copy = cute.make_tiled_copy_C(cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), cutlass.Float32), mma)
    tile = cute.make_identity_tensor((64, 8))
    retiled, copied = copy.retile(mma.get_slice(0).partition_C(tile)), copy.get_slice(0).partition_S(tile)
    return "a match" if rows(retiled) == rows(copied) else f"{rows(retiled)} for {rows(copied)}"


def rows(share: cute.Tensor) -> list[int]:
    return [share[value][0] for value in range(0, 16, 4)]


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: first_rows(False))
    if control != "a match":
        print(f"CANNOT TELL: a plain M gives {control:.300}")
        return 125
    got = attempt(lambda: first_rows(True))
    if got == "a match":
        print(f"RIGHT: a permuted M gives {got:.300}")
        return 0
    if got == "[0, 1, 32, 33] for [0, 32, 1, 33]":
        print(f"BUG: a permuted M gives {got}; right is a match")
        return 1
    print(f"OTHER SYMPTOM: a permuted M gives {got:.300}; right is a match")
    return 125


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    if finding.operation != "retile" or not finding.symptom.startswith("thread 0 has"):
        return False
    facts = finding.facts
    for axis in {"A": (0, 2), "B": (1, 2), "C": (0, 1)}[facts["operand"]]:
        offsets, permutation = [0], facts["permutation"][axis]
        for extent, stride in permutation if isinstance(permutation, list) else []:
            offsets = [offset + index * stride for index in range(extent) for offset in offsets]
        repeats = offsets[:: facts["atom_shape"][axis] * facts["warps"][axis][0]]
        if repeats != sorted(repeats):
            return True
    return False


if __name__ == "__main__":
    sys.exit(main())
