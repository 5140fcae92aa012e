# /// cutecheck
# title = "slice_and_offset of a swizzled layout counts the offset twice"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the offset plus the slice is 4, 5, 9, 8"
# workaround = "call the swizzled layout itself with the whole coordinate"
# ///
"""slice_and_offset(c, L) gives a slice and an offset whose sum is L at c. Here L is Swizzle<2,0,2> over
(2,2,4):(2,1,4). The slice keeps the fixed coordinate inside its swizzle, and the offset has it again.

Control: c = (0,_,_).
Subject: c = (1,_,_).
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
def first_sums(index: cutlass.Constexpr) -> str:
    plain = cute.make_layout((2, 2, 4), stride=(2, 1, 4))
    swizzled = cute.make_composed_layout(cute.make_swizzle(2, 0, 2), 0, plain)
    part, offset = cute.slice_and_offset((index, None, None), swizzled)
    return str([offset + part(0), offset + part(1), offset + part(2), offset + part(3)])


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: first_sums(0))
    if control != "[0, 1, 5, 4]":
        print(f"CANNOT TELL: c = (0,_,_) gives {control:.300}")
        return 125
    got = attempt(lambda: first_sums(1))
    if got == "[2, 3, 7, 6]":
        print(f"RIGHT: c = (1,_,_) gives {got:.300}")
        return 0
    if got == "[4, 5, 9, 8]":
        print(f"BUG: c = (1,_,_) gives {got}; right is [2, 3, 7, 6]")
        return 1
    print(f"OTHER SYMPTOM: c = (1,_,_) gives {got:.300}; right is [2, 3, 7, 6]")
    return 125


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    if finding.operation != "swizzled slice_and_offset" or finding.kind != "wrong":
        return False
    result = finding.facts["result"]
    (bits, base, shift), offset = result["swizzle"], result["offset"]
    moved = offset & (1 << bits) - 1 << base + max(shift, 0)
    again = offset ^ (moved >> shift if shift > 0 else moved << -shift)
    return again != 0 and [value - again for value in result["values"]] == finding.facts["right"]


if __name__ == "__main__":
    sys.exit(main())
