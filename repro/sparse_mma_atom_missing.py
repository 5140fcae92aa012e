# /// cutecheck
# title = "make_mma_atom of the sparse mma.sync needs a type that the compiler lacks"
# dsl = ">=4.8.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "an AttributeError: no attribute 'MmaAtomSM80SparseType'"
# workaround = "use the dense operation, warp.MmaF16BF16Op"
# diagnostic = "has no attribute 'MmaAtomSM80SparseType'"
# ///
"""make_mma_atom builds an f16 m16n8k16 atom with f32 accumulation.

Control: warp.MmaF16BF16Op.
Subject: warp.MmaF16BF16SparseOp, which 4.4 to 4.7 don't have.
"""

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
    from cutlass.cute.nvgpu import warp
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

SHAPE = (16, 8, 16)
SYMPTOM = "has no attribute 'MmaAtomSM80SparseType'"


@cute.jit
def atom_shape(sparse: cutlass.Constexpr) -> str:
    if cutlass.const_expr(sparse):
        op = warp.MmaF16BF16SparseOp(
            cutlass.Float16, cutlass.Float32, SHAPE, warp.mma.SparseMetadataFormat.TID
        )
    else:
        op = warp.MmaF16BF16Op(cutlass.Float16, cutlass.Float32, SHAPE)
    return str(cute.make_mma_atom(op).shape_mnk)


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: atom_shape(False))
    if control != str(SHAPE):
        print(f"CANNOT TELL: the dense operation gives {control:.300}")
        return 125
    if not hasattr(warp, "MmaF16BF16SparseOp"):
        print("CANNOT TELL: this release has no warp.MmaF16BF16SparseOp")
        return 125
    got = attempt(lambda: atom_shape(True))
    if got == str(SHAPE):
        print(f"RIGHT: the sparse operation gives an atom of shape {got}")
        return 0
    if got.startswith("AttributeError:") and SYMPTOM in got:
        print(f"BUG: the sparse operation gives {got:.300}; right is an atom")
        return 1
    print(f"OTHER SYMPTOM: the sparse operation gives {got:.300}; right is an atom of shape {SHAPE}")
    return 125


if __name__ == "__main__":
    sys.exit(main())
