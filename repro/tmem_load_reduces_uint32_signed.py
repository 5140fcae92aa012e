# /// cutecheck
# title = "a tensor-memory load's min and max compare Uint32 values as signed"
# dsl = ">=4.4.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the instruction ends in .s32"
# workaround = "keep the values below 2**31, and reduce them as Int32"
# ///
"""tcgen05.ld.red has a .u32 form, and 2^31 is the greater of 2^31 and 1 only there. Control: Int32."""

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

    Op = tcgen05.copy.LdRed32x32bOp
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


def opcode(dtype: Any) -> str:
    def load() -> None:
        start = cute.arch.retrieve_tmem_ptr(dtype, 16, cute.arch.alloc_smem(cutlass.Int32, 1))
        tile = cute.make_tensor(start, cute.make_layout((128, 2), stride=(65536, 1)))
        copy = tcgen05.make_tmem_copy(cute.make_copy_atom(Op(tcgen05.Repetition.x2), dtype), tile)
        values, greatest = (cute.make_rmem_tensor(((count, 1), 1, 1), dtype) for count in (2, 1))
        cute.copy(copy, copy.get_slice(0).partition_S(tile), [values, greatest])
        cute.printf(greatest[0])

    ptx = compiled(load, "sm_103a")
    return " ".join(re.findall(r"tcgen05\.ld\S+", ptx)) or ptx


if not (control := opcode(cutlass.Int32)).endswith(".max.s32"):
    end(125, f"CANNOT TELL: the control gives {control}")
if (got := opcode(cutlass.Uint32)) == control:
    end(1, f"BUG: Uint32 gives {got}; right is .u32")
if got.endswith(".max.u32"):
    end(0, f"RIGHT: Uint32 gives {got}")
end(125, f"OTHER SYMPTOM: {got}")
