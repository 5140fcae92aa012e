# /// cutecheck
# title = "a loop with vectorize=True rounds Float32 toward zero, and flushes subnormals"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3219"
# dsl = ">=4.4.0,<4.5.1"
# cuda = ">=12"
# gpu = "none"
# symptom = "the PTX for sm_100a has add.rz.ftz.f32x2"
# workaround = "pass vectorize=False"
# ///
"""Vectorizing a loop must not change its values, and `+` rounds to nearest.

The kernel is compiled, and not run. Control: the same loop with vectorize=False.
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

RIGHT = r"add(\.rn)?\.f32(x2)?"


@cute.kernel
def add(mA: cute.Tensor, mB: cute.Tensor, vectorize: cutlass.Constexpr) -> None:
    rA, rB, rD = (cute.make_rmem_tensor(8, cutlass.Float32) for _ in range(3))
    rA.store(mA.load())
    rB.store(mB.load())
    for index in cutlass.range(8, vectorize=vectorize):
        rD[index] = rA[index] + rB[index]
    mA.store(rD.load())


@cute.jit
def launch(mA: cute.Tensor, mB: cute.Tensor, vectorize: cutlass.Constexpr) -> None:
    add(mA, mB, vectorize).launch(grid=(1, 1, 1), block=(1, 1, 1))


def outcome(vectorize: bool) -> str:
    """The PTX's additions of floats, or the error on one line."""
    data = make_fake_compact_tensor(cutlass.Float32, (8,), assumed_align=16)
    with tempfile.TemporaryDirectory() as folder:
        try:
            options = f"--gpu-arch sm_100a --keep-ptx --dump-dir {folder}"
            cute.compile(launch, data, data, vectorize, options=options)
        except Exception as error:
            return " ".join(re.sub(r"\x1b\[[\d;]*m", "", f"{type(error).__name__}: {error}").split())
        return " ".join(set(re.findall(r"add\.\S*f32\S*", next(Path(folder).glob("*.ptx")).read_text())))


def main() -> int:
    if not re.fullmatch(RIGHT, control := outcome(vectorize=False)):
        print(f"CANNOT TELL: the plain loop gives {control:.300}")
        return 125
    got = outcome(vectorize=True)
    verdict = "RIGHT" if re.fullmatch(RIGHT, got) else "BUG" if got == "add.rz.ftz.f32x2" else "OTHER SYMPTOM"
    print(f"{verdict}: the vectorized loop gives {got:.300}; right is add.f32x2 or add.rn.f32x2")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
