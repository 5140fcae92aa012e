# /// cutecheck
# title = "right_inverse refuses a layout with a run-time extent"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3471"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "an error: expects an input with static shape"
# workaround = "make the extents static"
# diagnostic = "expects an input with static shape"
# ///
"""(8,n):(1,8) is the identity whatever n is, and so is its right inverse.

Control: n = 4 at compile time.
Subject: n is known only at run time.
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

SYMPTOM = "expects an input with static shape"


@cute.jit
def inverse(run_time_n: cutlass.Int32, static: cutlass.Constexpr) -> str:
    n = 4 if cutlass.const_expr(static) else run_time_n
    layout = cute.right_inverse(cute.make_layout((8, n), stride=(1, 8)))
    return re.sub(r"\{.*?\}", "", str(layout))  # drops hints such as {div=8}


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
    control = attempt(lambda: inverse(4, True))
    if control not in ("32:1", "(8,4):(1,8)"):
        print(f"CANNOT TELL: a static n gives {control:.300}")
        return 125
    got = attempt(lambda: inverse(4, False))
    if got in ("?:1", "(?):(1)", "(8,?):(1,8)"):
        print(f"RIGHT: a run-time n gives {got}")
        return 0
    if SYMPTOM in got:
        print(f"BUG: a run-time n gives '{SYMPTOM}'; right is the identity, ?:1")
        return 1
    print(f"OTHER SYMPTOM: a run-time n gives {got:.300}; right is the identity, ?:1")
    return 125


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    return finding.operation == "right_inverse" and "expects an input with static shape" in finding.symptom


if __name__ == "__main__":
    sys.exit(main())
