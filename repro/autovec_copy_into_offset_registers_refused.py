# /// cutecheck
# title = "autovec_copy into a part of a register tensor picks a width that it then refuses"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "an error about the pointer's alignment"
# workaround = "start the part at a multiple of the copy's width"
# diagnostic = [
#   "op D ptr alignment (* bits) does not meet requirement",
#   "op dst ptr alignment (* bits) does not meet requirement",
# ]
# lookalike = "ptr alignment ... does not meet requirement"
# ///
"""It is documented to find the largest safe width, but takes any pointer into registers to be well aligned.

A copy out of such a part compiles. At a run-time offset its ld.local is then too wide, and faults on a GPU.

Control: two Int32 go to elements 2 and 3 of a register tensor.
Subject: to elements 1 and 2.
"""

import os
import sys
from collections.abc import Callable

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
def copy_to(first: cutlass.Constexpr) -> str:
    part = cute.make_tensor(cute.make_rmem_tensor(4, cutlass.Int32).iterator + first, cute.make_layout(2))
    cute.autovec_copy(cute.make_rmem_tensor(2, cutlass.Int32), part)
    return "a copy"


def attempt(call: Callable[[], object]) -> str:
    try:
        return str(call())
    except Exception as error:
        return " ".join(f"raises {type(error).__name__}: {error}".split())


def main() -> int:
    control, got = attempt(lambda: copy_to(2)), attempt(lambda: copy_to(1))
    if control != "a copy":
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    if got == "a copy":
        print(f"RIGHT: an odd start gives {got:.300}")
        return 0
    is_the_bug = "does not meet requirement" in got
    verdict = "BUG" if is_the_bug else "OTHER SYMPTOM"
    print(f"{verdict}: an odd start gives {got:.300}; right is a copy")
    return 1 if is_the_bug else 125


if __name__ == "__main__":
    sys.exit(main())
