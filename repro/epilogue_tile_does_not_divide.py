# /// cutecheck
# title = "compute_epilogue_tile_shape gives a tile that does not divide the CTA's"
# dsl = "<4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "a tile of 64 columns for 96"
# workaround = "choose the epilogue's tile yourself, or a CTA tile of 128 columns"
# ///
"""An epilogue steps over the CTA's tile by this one, so it must divide it. Control: 128 columns."""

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
    from cutlass.utils import blackwell_helpers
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


def columns_of(n: int) -> Any:
    found = []

    def measure() -> None:
        by_rows = blackwell_helpers.LayoutEnum.ROW_MAJOR
        tile = blackwell_helpers.compute_epilogue_tile_shape((64, n, 64), False, by_rows, cutlass.Float16)
        found.append(cute.size(tile[1]))

    ptx = compiled(measure)
    return found[0] if found else ptx


if isinstance(control := columns_of(128), str) or 128 % control:
    end(125, f"CANNOT TELL: the control gives {control}")
if isinstance(got := columns_of(96), str):
    end(125, f"OTHER SYMPTOM: {got}")
if 96 % got:
    end(1, f"BUG: the tile has {got} columns; right is a divisor of 96")
end(0, f"RIGHT: the tile has {got} columns")
