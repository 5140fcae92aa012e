# /// cutecheck
# title = "coalesce does not merge a last mode whose extent is known only at run time"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3469"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the result is still (48,?):(1,48)"
# workaround = "make the extent static, or build the merged layout with make_layout"
# no_tripwire = "the result has the right offsets, in more modes"
# ///
"""(48,n):(1,48) is contiguous whatever n is, so it coalesces to one mode of stride 1.

Control: n = 4 at compile time.
Subject: n is known only at run time. A reply to the report calls the unmerged result intended.
"""

import os
import re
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
def coalesced(run_time_n: cutlass.Int32, static: cutlass.Constexpr) -> str:
    n = 4 if cutlass.const_expr(static) else run_time_n
    layout = cute.coalesce(cute.make_layout((48, n), stride=(1, 48)))
    return re.sub(r"\{.*?\}", "", str(layout))  # drops hints such as {div=48}


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: coalesced(4, True))
    if control != "192:1":
        print(f"CANNOT TELL: a static n gives {control:.300}")
        return 125
    got = attempt(lambda: coalesced(4, False))
    if got in ("?:1", "(?):(1)"):
        print(f"RIGHT: a run-time n gives {got}")
        return 0
    if got == "(48,?):(1,48)":
        print(f"BUG: a run-time n gives {got}; right is ?:1")
        return 1
    print(f"OTHER SYMPTOM: a run-time n gives {got:.300}; right is ?:1")
    return 125


if __name__ == "__main__":
    sys.exit(main())
