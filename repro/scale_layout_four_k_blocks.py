# /// cutecheck
# title = "make_smem_layout_sfa and _sfb cut any tile into four K blocks"
# dsl = "<4.5.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "a tile of 8 K blocks has 4"
# workaround = "use a tile of four MMAs along K"
# ///
"""The result is (MMA, MMA_M, MMA_K, STAGE), so its third mode counts the MMAs along K.

Control: a tile of 4.
"""

import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

# Code for another target than this one is compiled but never loaded, so it needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_89"


def end(status: int, line: str) -> NoReturn:
    print(*re.sub(r"\x1b\[[\d;]*m", "", line)[:600].split())
    sys.exit(status)


try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.nvgpu import tcgen05
    from cutlass.utils import blockscaled_layout
except Exception as error:
    end(125, f"CANNOT TELL: {error!r}")


@cute.kernel
def kernel(body: cutlass.Constexpr) -> None:
    body()


@cute.jit
def launch(body: cutlass.Constexpr) -> None:
    kernel(body).launch(grid=(1, 1, 1), block=(128, 1, 1))


def compiled(body: Callable[[], Any], target: str = "sm_100a") -> str:
    """The PTX, or the error."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            cute.compile(launch, body, options=f"--gpu-arch {target} --keep-ptx --dump-dir {folder}")
        except Exception as error:
            return f"ERROR {error}"
        return next(Path(folder).glob("*.ptx")).read_text()


def blocks_of(count: int) -> Any:
    found = []

    def measure() -> None:
        mma = cute.make_tiled_mma(
            tcgen05.MmaMXF4Op((128, 128, 64), tcgen05.CtaGroup.ONE, tcgen05.OperandSource.SMEM)
        )
        found.append(
            cute.size(blockscaled_layout.make_smem_layout_sfa(mma, (128, 128, 64 * count), 32, 1), [2])
        )

    ptx = compiled(measure)
    return found[0] if found else ptx


if (control := blocks_of(4)) != 4:
    end(125, f"CANNOT TELL: the control gives {control}")
if (got := blocks_of(8)) == 4:
    end(1, "BUG: a tile of 8 K blocks has 4")
if got == 8:
    end(0, "RIGHT: a tile of 8 K blocks has 8")
end(125, f"OTHER SYMPTOM: {got}")
