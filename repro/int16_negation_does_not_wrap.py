# /// cutecheck
# title = "in a kernel, -x and abs(x) of the Int16 -32768 count as 32768 in what follows"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "Int32(-x) of an Int16 becomes the same machine code as -Int32(x)"
# workaround = "widen before you negate, if 32768 will do, or keep -32768 out of an Int16"
# ///
"""Integers wrap, so -x is -32768 again, as it is on the host and when it is stored as an Int16.

The PTX is right: neg.s16, then cvt.s32.s16. The assembler inside the DSL negates in a register of 32 bits,
and takes the result as already extended. So a widening, a comparison, a shift or a division sees 32768.

The kernels are compiled, and not run: two that must differ on -32768 get the same instructions.
Control: Int32(x + 1) and Int32(x) + 1, which differ on 32767.
"""

import os
import struct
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
    from cutlass import Constexpr, Int16, Int32
    from cutlass.cute.runtime import make_fake_compact_tensor
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

CONTROL = (lambda x: Int32(x + Int16(1))), (lambda x: Int32(x) + 1)
SUBJECT = (lambda x: Int32(-x)), (lambda x: -Int32(x))


@cute.kernel
def apply(mIn: cute.Tensor, mOut: cute.Tensor, function: Constexpr) -> None:
    mOut[0] = function(mIn[0] ^ mIn[1])  # a value straight from memory would be widened by its load


@cute.jit
def launch(mIn: cute.Tensor, mOut: cute.Tensor, function: Constexpr) -> None:
    apply(mIn, mOut, function).launch(grid=(1, 1, 1), block=(1, 1, 1))


def machine_code(function: Any) -> bytes:
    """The one executable section of the cubin, which is an ELF file."""
    tensors = [make_fake_compact_tensor(dtype, (2,)) for dtype in (Int16, Int32)]
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(
            launch, *tensors, function, options=f"--gpu-arch sm_90a --keep-cubin --dump-dir {folder}"
        )
        cubin = next(Path(folder).glob("*.cubin")).read_bytes()
    table, entry_bytes, count = struct.unpack_from("<Q10xHH", cubin, 40)
    sections = [struct.unpack_from("<8xQ8xQQ", cubin, table + at * entry_bytes) for at in range(count)]
    (code,) = [cubin[start : start + size] for flags, start, size in sections if flags & 4]
    return code


def main() -> int:
    try:
        control = set(map(machine_code, CONTROL))
        subject = set(map(machine_code, SUBJECT))
    except Exception as error:
        print("CANNOT TELL: a kernel can't be compiled:", *repr(error).split()[:50])
        return 125
    if len(control) == 1:
        print("CANNOT TELL: the control's two kernels are alike")
        return 125
    if len(subject) == 1:
        print("BUG: Int32(-x) and -Int32(x) are the same machine code; right is -32768 and 32768 for -32768")
        return 1
    print("RIGHT: Int32(-x) and -Int32(x) are different machine code")
    return 0


if __name__ == "__main__":
    sys.exit(main())
