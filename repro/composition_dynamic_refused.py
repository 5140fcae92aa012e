# /// cutecheck
# title = "composition refuses a right operand with a run-time extent"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3470"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "an error: unable to compute the following composition"
# workaround = "make the right operand's extent static"
# diagnostic = "unable to compute the following composition: * o *?"
# lookalike = "unable to compute the following composition"
# ///
"""(64,256):(1,64) is composed with (16,n,8,4):(1@0,8@1,1@1,16@0). The result's strides don't depend on n.

Control: n = 32 at compile time.
Subject: n is known only at run time.
"""

import os
import re
import sys
import tempfile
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

STRIDES = "(1, 512, 64, 16)"
SYMPTOM = "unable to compute the following composition"


@cute.jit
def composed_strides(run_time_n: cutlass.Int32, static: cutlass.Constexpr) -> str:
    n = 32 if cutlass.const_expr(static) else run_time_n
    row, column = cute.E(0), cute.E(1)
    matrix = cute.make_layout((64, 256), stride=(1, 64))
    view = cute.make_layout((16, n, 8, 4), stride=(row, 8 * column, column, 16 * row))
    return str(cute.composition(matrix, view).stride)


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
    control = attempt(lambda: composed_strides(32, True))
    if control != STRIDES:
        print(f"CANNOT TELL: a static n gives {control:.300}")
        return 125
    got = attempt(lambda: composed_strides(32, False))
    if got == STRIDES:
        print(f"RIGHT: a run-time n gives the strides {got}")
        return 0
    if SYMPTOM in got:
        print(f"BUG: a run-time n gives '{SYMPTOM}'; right is the strides {STRIDES}")
        return 1
    print(f"OTHER SYMPTOM: a run-time n gives {got:.300}; right is the strides {STRIDES}")
    return 125


if __name__ == "__main__":
    sys.exit(main())
