# /// cutecheck
# title = "a compile that is refused for a missing argument leaves its options to the next direct call"
# upstream = ""
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "after the error, the DSL's target is still that of the refused compile"
# workaround = "after such an error, compile with cute.compile and explicit options, not by a direct call"
# no_tripwire = "it follows an error that the program has already been shown"
# ///
"""A program that catches the error, as a tuner does, then traces its next direct call for the wrong card.

Control: a compile for sm_86 that raises while it is traced leaves the target at sm_89.
Subject: one that lacks an argument must do the same.
"""

import contextlib
import os
import re
import sys
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
os.environ["CUTE_DSL_ARCH"] = "sm_89"  # code for another target is never loaded, so it needs no driver

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cutlass_dsl import CuTeDSL
except Exception as error:
    print("CANNOT TELL: an import failed:", *str(error).split())
    sys.exit(125)

RIGHT = "sm_89"


@cute.jit
def failing(number: cutlass.Int32) -> None:
    raise ValueError("while tracing")


def target_after(*arguments: int) -> str:
    with contextlib.suppress(Exception):
        cute.compile(failing, *arguments, options="--gpu-arch sm_86")
    return str(CuTeDSL._get_dsl().get_arch_enum().name)


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: target_after(1))
    if control != RIGHT:
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    got = attempt(target_after)
    if got == RIGHT:
        print(f"RIGHT: got {got}")
        return 0
    is_known = got == "sm_86"
    print(f"{'BUG' if is_known else 'OTHER SYMPTOM'}: got {got:.300}; right is {RIGHT}")
    return 1 if is_known else 125


if __name__ == "__main__":
    sys.exit(main())
