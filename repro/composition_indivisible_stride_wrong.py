# /// cutecheck
# title = "composition gives wrong offsets when a stride does not divide the shape"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3177"
# dsl = ">=4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the offsets are 0, 6, 3, 9, 6, 12"
# workaround = "choose strides that divide the left operand's extents"
# ///
"""composition(A, B) must map i to A(B(i)), or refuse. Here A is (4,6,8):(2,3,5).

Control: B = 6:2, whose stride divides A's first extent.
Subject: B = 6:3, whose stride does not.
"""

import os
import re
import sys
import tempfile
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
def composed_offsets(step: cutlass.Constexpr) -> str:
    a = cute.make_layout((4, 6, 8), stride=(2, 3, 5))
    return offsets(cute.composition(a, cute.make_layout(6, stride=step)))


def offsets(layout: cute.Layout) -> str:
    return str([layout(i) for i in range(cute.size(layout))])


def by_definition(step: int) -> str:
    return str([2 * (i % 4) + 3 * (i // 4 % 6) + 5 * (i // 24) for i in range(0, 6 * step, step)])


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line. Up to 4.5.3 an error's reason goes only to stderr."""
    stderr = os.dup(2)
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        os.dup2(log.fileno(), 2)
        try:
            text = str(call())
        except Exception as error:
            log.seek(0)
            text = f"{type(error).__name__}: {error} {log.read()}"
        finally:
            os.dup2(stderr, 2)
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: composed_offsets(2))
    if control != by_definition(2):
        print(f"CANNOT TELL: B = 6:2 gives {control:.300}")
        return 125
    got = attempt(lambda: composed_offsets(3))
    if got == by_definition(3) or "unable to compute the following composition" in got:
        print(f"RIGHT: B = 6:3 gives {got:.300}")
        return 0
    if got == "[0, 6, 3, 9, 6, 12]":
        print(f"BUG: B = 6:3 gives {got}; right is {by_definition(3)}, or a refusal")
        return 1
    print(f"OTHER SYMPTOM: B = 6:3 gives {got:.300}; right is {by_definition(3)}, or a refusal")
    return 125


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    if finding.subject != "any-composition" or finding.kind != "wrong":
        return False
    return not finding.facts["strides_divide"]


if __name__ == "__main__":
    sys.exit(main())
