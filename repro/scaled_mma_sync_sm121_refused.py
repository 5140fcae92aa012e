# /// cutecheck
# title = "the block-scaled mma.sync is refused for sm_121a"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3082"
# dsl = ">=4.4.0,<4.5.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the operation says that it expects another arch"
# diagnostic = "expects arch to be one of ... but got *sm_121"
# ///
"""The PTX manual gives the instruction to sm_120's whole family. Control: sm_120a."""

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
    from cutlass.cute.nvgpu.warp.mma import MmaMXF4NVF4Op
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


def scaled() -> None:
    MmaMXF4NVF4Op(cutlass.Float4E2M1FN, cutlass.Float32, cutlass.Float8E4M3FN)


if (control := compiled(scaled, "sm_120a")).startswith("ERROR"):
    end(125, f"CANNOT TELL: the control gives {control}")
if not (got := compiled(scaled, "sm_121a")).startswith("ERROR"):
    end(0, "RIGHT: sm_121a is accepted")
if re.search("expects arch", got):
    end(1, f"BUG: sm_121a gives {got}")
end(125, f"OTHER SYMPTOM: {got}")
