# /// cutecheck
# title = "block_dim and grid_dim are taken to be less than their largest values, such as 1024 threads"
# dsl = ">=4.3.5,<4.9.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "block_dim()[0] // 1024 is a wrong constant in a block of 1024 threads"
# workaround = "pass the extent to the kernel as an argument"
# no_tripwire = "it takes both a use of the extent in the kernel and the largest one at its launch"
# ///
"""The PTX manual lets %ntid.x be 1024, so the quotient is 1. The compiler's range for it stops one short.

So it is on each axis: 64 threads along z, and 65535 blocks along y. From 4.8 a static block at the limit
makes anything that uses block_dim undefined. Control: the same with 512 threads.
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
    import cutlass.cute as cute
    from cutlass import Constexpr, Int32
    from cutlass.cute.runtime import make_fake_compact_tensor
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


@cute.kernel
def divide(mOut: cute.Tensor, threads: Constexpr) -> None:
    mOut[0] = cute.arch.block_dim()[0] // threads


@cute.jit
def launch(mOut: cute.Tensor, threads: Constexpr) -> None:
    divide(mOut, threads).launch(grid=(1, 1, 1), block=(threads, 1, 1))


def ptx_of(threads: int) -> str:
    tensor = make_fake_compact_tensor(Int32, (16,))
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(launch, tensor, threads, options=f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}")
        return next(Path(folder).glob("*.ptx")).read_text()


def stored(threads: int) -> str:
    """A constant, or `computed`."""
    ptx = ptx_of(threads)
    value = re.findall(r"st\.global\S+\s+\[.*\], (\S+);", ptx)[0]
    value = next(iter(re.findall(rf"mov\S+\s+{value}, (-?\d+);", ptx)), value)
    return "computed" if value.startswith("%") else value


def main() -> int:
    control, got = stored(512), stored(1024)
    if control not in ("1", "computed"):
        print(f"CANNOT TELL: the control stores {control}; right is 1")
        return 125
    verdict = "RIGHT" if got in ("1", "computed") else "BUG"
    print(f"{verdict}: block_dim()[0] // 1024 is {got}; right is 1")
    return int(verdict == "BUG")


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Exception as error:  # uncaught, it would exit 1, which means that the bug shows
        print(f"CANNOT TELL: {type(error).__name__}:", *str(error).split())
        sys.exit(125)
