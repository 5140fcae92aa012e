# /// cutecheck
# title = "a tcgen05 MMA with A in tensor memory accepts an MN-major A"
# dsl = "<4.4.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the MMA is made"
# workaround = "lay A out K-major"
# ///
"""The PTX manual can transpose an operand only in shared memory. Control: a K-major A."""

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

    Major = (cute.nvgpu if hasattr(cute.nvgpu, "OperandMajorMode") else tcgen05).OperandMajorMode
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


def with_major(major: Any) -> str:
    one, tmem = tcgen05.CtaGroup.ONE, tcgen05.OperandSource.TMEM
    return compiled(lambda: cute.make_tiled_mma(tcgen05.MmaTF32Op((128, 32, 8), one, tmem, major, Major.K)))


if (control := with_major(Major.K)).startswith("ERROR"):
    end(125, f"CANNOT TELL: the control gives {control}")
if (got := with_major(Major.MN)).startswith("ERROR"):
    end(0, f"RIGHT: {got}")
end(1, "BUG: an MN-major A in tensor memory is accepted; right is an error")
