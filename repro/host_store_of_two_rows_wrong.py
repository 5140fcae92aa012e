# /// cutecheck
# title = "host code stores a vector into two rows of 48 bytes with the second row shifted"
# dsl = ">=4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the second row begins with the last two values of the first"
# workaround = "promise no more alignment than the element's, or store one row at a time"
# no_tripwire = "it needs host code and one kind of CPU, and a kernel of the same source is right"
# ///
"""Element i of the vector belongs at the layout's index i. The PTX of the same line puts it there.

It runs on the host, and was measured on an AMD CPU with AVX-512.
Control: the same store, with an alignment of 8 bytes promised in place of 16.
"""

import ctypes
import os
import sys
from pathlib import Path
from typing import Any

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

RIGHT = "[1, 2, 3, 4, 5, 6, 0, 0, 7, 8, 9, 10, 11, 12]"
SHIFTED = "[1, 2, 3, 4, 5, 6, 0, 0, 5, 6, 7, 8, 11, 12]"


@cute.jit
def store_rows(source: cute.Pointer, target: cute.Pointer) -> None:
    rows = cute.make_tensor(target, cute.make_layout((6, 2), stride=(1, 8)))
    rows.store(cute.make_tensor(source, 12).load())


def stored(alignment: int) -> str:
    try:
        arrays = (ctypes.c_int64 * 12)(*range(1, 13)), (ctypes.c_int64 * 14)()
        pointers = [make_ptr(cutlass.Int64, ctypes.addressof(x), assumed_align=alignment) for x in arrays]
        cute.compile(store_rows, *pointers)(*pointers)
        return str(list(arrays[1]))
    except Exception as error:
        return " ".join(f"{type(error).__name__}: {error}".split())[:300]


def main() -> int:
    processor = Path("/proc/cpuinfo").read_text()
    if "AuthenticAMD" not in processor or "avx512f" not in processor:
        print("CANNOT TELL: this is no AMD CPU with AVX-512, and the host's code depends on the CPU")
        return 125
    if (control := stored(8)) != RIGHT:
        print(f"CANNOT TELL: the control gives {control}")
        return 125
    got = stored(16)
    verdict = {RIGHT: "RIGHT", SHIFTED: "BUG"}.get(got, "OTHER SYMPTOM")
    print(f"{verdict}: got {got}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    if finding.subject != "tensors" or finding.kind != "wrong" or finding.cpu != "x86_64":
        return False
    if finding.facts["access"] != "load" or not finding.facts["writes"]:
        return False
    offsets, row = finding.facts["offsets"], 48 * 8 // finding.facts["bits"][-1]
    if len(offsets) != 2 * row or offsets[row] == offsets[0] + row:
        return False
    return list(offsets) == [start + index for start in offsets[::row] for index in range(row)]


if __name__ == "__main__":
    sys.exit(main())
