# /// cutecheck
# title = "composition gives wrong offsets when the right operand's modes carry into each other"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the last offset is 8"
# workaround = "choose a right operand whose modes, added up, stay within one mode of the left"
# ///
"""composition(A, B) is documented to map i to A(B(i)). Here A is (4,6):(2,3).

Each mode of B is composed alone, which is wrong where their sum crosses into A's next mode.

Control: B = (2,2):(1,2), whose last index is 3.
Subject: B = (2,2):(2,2), whose last index is 4.
"""

import os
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
def last_offset(stride: cutlass.Constexpr) -> str:
    a, b = cute.make_layout((4, 6), stride=(2, 3)), cute.make_layout((2, 2), stride=(stride, 2))
    return str(cute.composition(a, b)(3))


def attempt(call: Callable[[], object]) -> str:
    try:
        return str(call())
    except Exception as error:
        return " ".join(f"raises {type(error).__name__}: {error}".split())


def main() -> int:
    control, got = attempt(lambda: last_offset(1)), attempt(lambda: last_offset(2))
    if control != "6":
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    if got == "3" or got.startswith("raises"):
        print(f"RIGHT: the last index gives {got:.300}")
        return 0
    is_the_bug = got == "8"
    verdict = "BUG" if is_the_bug else "OTHER SYMPTOM"
    print(f"{verdict}: the last index gives {got:.300}; right is 3, or a refusal")
    return 1 if is_the_bug else 125


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    if finding.subject != "any-composition" or finding.kind != "wrong":
        return False
    return bool(finding.facts["result"]["values"] == finding.facts["mode_by_mode"])


if __name__ == "__main__":
    sys.exit(main())
