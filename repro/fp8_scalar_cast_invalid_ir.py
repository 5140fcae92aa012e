# /// cutecheck
# title = "casting a scalar Float32 to e4m3 builds invalid IR"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3429"
# dsl = "<4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "an error: 'nvgpu.cvt_fptrunc' op operand #0 must be 32-bits aligned"
# workaround = "convert a vector of four elements"
# diagnostic = "'nvgpu.cvt_fptrunc' op operand #0 must be 32-bits aligned"
# ///
"""A kernel casts Float32 to e4m3 and back. It is compiled, and not run.

Control: a vector of four.
Subject: a scalar.
"""

import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Code for another target than this one is compiled but never loaded, so it needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_89"

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.runtime import make_fake_compact_tensor
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

RIGHT = "f32 to e4m3, e4m3 to f16, store"
STEPS = {".e4m3x2.f32": "f32 to e4m3", ".f16x2.e4m3x2": "e4m3 to f16", "st.global": "store"}
SYMPTOM = "'nvgpu.cvt_fptrunc' op operand #0 must be 32-bits aligned"


@cute.kernel
def round_trip(mData: cute.Tensor, scalar: cutlass.Constexpr) -> None:
    if cutlass.const_expr(scalar):
        mData[0] = mData[0].to(cutlass.Float8E4M3FN).to(cutlass.Float32)
    else:
        mData.store(mData.load().to(cutlass.Float8E4M3FN).to(cutlass.Float32))


@cute.jit
def launch(mData: cute.Tensor, scalar: cutlass.Constexpr) -> None:
    round_trip(mData, scalar).launch(grid=(1, 1, 1), block=(1, 1, 1))


def steps(scalar: bool) -> str:
    data = make_fake_compact_tensor(cutlass.Float32, (4,), assumed_align=16)
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(launch, data, scalar, options=f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}")
        ptx = next(Path(folder).glob("*.ptx")).read_text()
    return ", ".join(step for instruction, step in STEPS.items() if instruction in ptx) or "an empty kernel"


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: steps(scalar=False))
    if control != RIGHT:
        print(f"CANNOT TELL: the vector gives {control:.300}")
        return 125
    got = attempt(lambda: steps(scalar=True))
    if got == RIGHT:
        print(f"RIGHT: the scalar compiles to {got}")
        return 0
    if SYMPTOM in got:
        print(f"BUG: the scalar gives: {SYMPTOM}; right is {RIGHT}")
        return 1
    print(f"OTHER SYMPTOM: the scalar gives {got:.300}; right is {RIGHT}")
    return 125


if __name__ == "__main__":
    sys.exit(main())
