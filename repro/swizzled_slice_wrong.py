# /// cutecheck
# title = "slicing a swizzled layout gives wrong offsets when its modes are not separate bits"
# upstream = "https://github.com/NVIDIA/cutlass/pull/3605"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the offsets are 0, -2"
# workaround = "pad the extents and strides to powers of two, so that no two modes share a bit"
# ///
"""slice_ takes the first row of Swizzle<2,0,4> over (rows,2):(4,2). The swizzle moves no offset below 16.

The DSL folds the swizzle into the slice's strides, as if each mode and the offset had bits of their own.

Control: 8 rows.
Subject: 6 rows. The row is still 0, 2.
"""

import os
import re
import sys
from collections.abc import Callable
from typing import Any

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Tracing is enough, and needs no driver.
os.environ.update(CUTE_DSL_ARCH="sm_90a", CUTE_DSL_DRYRUN="1")

try:
    import cutlass
    import cutlass.cute as cute
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


@cute.jit
def first_row(rows: cutlass.Constexpr) -> str:
    plain = cute.make_layout((rows, 2), stride=(4, 2))
    row = cute.slice_(cute.make_composed_layout(cute.make_swizzle(2, 0, 4), 0, plain), (0, None))
    return str([row(0), row(1)])


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: first_row(8))
    if control != "[0, 2]":
        print(f"CANNOT TELL: a layout of 8 rows gives {control:.300}")
        return 125
    got = attempt(lambda: first_row(6))
    if got == "[0, 2]":
        print(f"RIGHT: a layout of 6 rows gives {got:.300}")
        return 0
    if got == "[0, -2]":
        print(f"BUG: a layout of 6 rows gives {got}; right is [0, 2]")
        return 1
    print(f"OTHER SYMPTOM: a layout of 6 rows gives {got:.300}; right is [0, 2]")
    return 125


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    if finding.operation not in ("swizzled slice_", "swizzled slice_and_offset") or finding.kind != "wrong":
        return False
    layout = finding.facts["layout"]
    modes = [(leaf["extent"], leaf["stride"]) for leaf in layout["leaves"]]
    is_binary = all(number & (number - 1) == 0 for mode in modes for number in mode)
    fields = [layout["offset"], *((extent - 1) * stride for extent, stride in modes)]
    share_bits = any(field & other for place, field in enumerate(fields) for other in fields[:place])
    return (share_bits or not is_binary) and " takes " in finding.symptom


if __name__ == "__main__":
    sys.exit(main())
