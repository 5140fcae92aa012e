# /// cutecheck
# title = "% of floats does not compile in a kernel"
# dsl = ">=4.3.5,<4.6.0"
# cuda = "==12.*"
# gpu = "none"
# symptom = "failed to legalize operation 'llvm.frem'"
# workaround = "work the remainder out from the quotient"
# diagnostic = "failed to legalize operation 'llvm.frem' that was explicitly marked illegal"
# ///
"""It compiles for the host, and in the CUDA 13 build. Control: the quotient."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Code for another target than this one is compiled but never loaded, so it needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_89"

try:
    import cutlass.cute as cute
    from cutlass import Constexpr, Float32
    from cutlass.cute.runtime import make_fake_compact_tensor
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


def quotient(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    mOut[0] = mIn[0] / mIn[1]


def remainder(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    mOut[0] = mIn[0] % mIn[1]


@cute.kernel
def apply(mIn: cute.Tensor, mOut: cute.Tensor, function: Constexpr) -> None:
    function(mIn, mOut)


@cute.jit
def launch(mIn: cute.Tensor, mOut: cute.Tensor, function: Constexpr) -> None:
    apply(mIn, mOut, function).launch(grid=(1, 1, 1), block=(1, 1, 1))


def compiled(function: Any, dtype: Any) -> str:
    """The PTX, or the error."""
    tensors = [make_fake_compact_tensor(dtype, (8,), assumed_align=16) for _ in range(2)]
    try:
        with tempfile.TemporaryDirectory() as folder:
            options = f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}"
            cute.compile(launch, *tensors, function, options=options)
            return next(Path(folder).glob("*.ptx")).read_text()
    except Exception as error:
        return " ".join(f"{type(error).__name__}: {error}".split())


def main() -> int:
    if "st.global" not in (control := compiled(quotient, Float32)):
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    got = compiled(remainder, Float32)
    verdict = "RIGHT" if "st.global" in got else "BUG" if "llvm.frem" in got else "OTHER SYMPTOM"
    shown = "a kernel" if verdict == "RIGHT" else got
    print(f"{verdict}: Float32 % Float32 gives {shown:.300}; right is a kernel")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
