# /// cutecheck
# title = "a cast of Int8 to fp8 copies the bits, and other casts between integers and narrow floats fail"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "PTX that loads and stores, with no cvt"
# workaround = "convert to Float32 and add 0.0 first; without the sum, the two casts are merged again"
# ///
"""`Float` documents that an integer is converted, so 1 must become 1.0, not the fp8 value whose code is 1.
With other integer types, and the other way round, NVVM fails on the operation that was left.

The kernel is compiled, and not run. Control: Float32 to Float8E4M3FN.
"""

import os
import re
import sys
import tempfile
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

RIGHT, SYMPTOM = "cvt.rn.satfinite.e4m3x2", "^no cvt$"


@cute.kernel
def convert(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    mOut.store(mIn.load().to(mOut.element_type))


@cute.jit
def launch(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    convert(mIn, mOut).launch(grid=(1, 1, 1), block=(1, 1, 1))


def outcome(*types: type[cutlass.Numeric]) -> str:
    """The PTX's conversions of floats, or the error on one line."""
    tensors = [make_fake_compact_tensor(dtype, (8,), assumed_align=16) for dtype in types]
    with tempfile.TemporaryDirectory() as folder:
        try:
            cute.compile(launch, *tensors, options=f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}")
        except Exception as error:
            return "the error " + " ".join(re.sub(r"\x1b\[[\d;]*m", "", str(error)).split())
        ptx = next(Path(folder).glob("*.ptx")).read_text()
    return " ".join(dict.fromkeys(re.findall(r"cvt\.r\S+", ptx))) or "no cvt"


def main() -> int:
    control = outcome(cutlass.Float32, cutlass.Float8E4M3FN)
    if not control.startswith("cvt") or RIGHT not in control:
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    got = outcome(cutlass.Int8, cutlass.Float8E4M3FN)
    is_right = got.startswith("cvt") and RIGHT in got
    verdict = "BUG" if re.search(SYMPTOM, got) else "RIGHT" if is_right else "OTHER SYMPTOM"
    print(f"{verdict}: Int8 to Float8E4M3FN gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
