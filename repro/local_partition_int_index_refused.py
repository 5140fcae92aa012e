# /// cutecheck
# title = "local_partition refuses a Python int as its index"
# dsl = "<4.9.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "an AttributeError about ir_value"
# workaround = "wrap the index in cutlass.Int32"
# diagnostic = "local_partition ... 'int' object has no attribute 'ir_value'"
# lookalike = "'int' object has no attribute 'ir_value'"
# ///
"""Its index is annotated as an int or a Numeric.

Control: Int32(1).
Subject: 1.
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
def share(make_index: cutlass.Constexpr) -> str:
    tensor = cute.make_rmem_tensor((8,), cutlass.Int32)
    return f"{cute.size(cute.local_partition(tensor, cute.make_layout((2,)), make_index(1)))} elements"


def attempt(call: Callable[[], object]) -> str:
    try:
        return str(call())
    except Exception as error:
        return " ".join(f"raises {type(error).__name__}: {error}".split())


def main() -> int:
    control, got = attempt(lambda: share(cutlass.Int32)), attempt(lambda: share(int))
    if control != "4 elements":
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    if got == "4 elements":
        print(f"RIGHT: an int gives {got:.300}")
        return 0
    is_the_bug = "no attribute 'ir_value'" in got
    verdict = "BUG" if is_the_bug else "OTHER SYMPTOM"
    print(f"{verdict}: an int gives {got:.300}; right is 4 elements")
    return 1 if is_the_bug else 125


if __name__ == "__main__":
    sys.exit(main())
