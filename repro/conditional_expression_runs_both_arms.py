# /// cutecheck
# title = "a conditional expression with a run-time condition runs both arms"
# upstream = "https://github.com/NVIDIA/cutlass/issues/2880"
# dsl = "<4.4.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the PTX holds both arms' stores, and no test of the condition"
# workaround = "write an if statement"
# no_tripwire = "only a side effect inside a call does harm, and the line does not show one"
# ///
"""Each arm stores its own mark to its own slot, so the PTX must test the condition.

Control: an if statement.
Subject: `a() if condition else b()`. Both are compiled, and not run.
"""

import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Code for another target than this one is compiled but never loaded, so it needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_89"

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.runtime import make_fake_compact_tensor
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

MARKS = (111111, 222222)
RIGHT = "2 stores and a test of the condition"


def mark(mSlots: cute.Tensor, slot: int) -> cutlass.Int32:
    mSlots[slot] = MARKS[slot]
    return cutlass.Int32(slot)


@cute.kernel
def choose(mSlots: cute.Tensor, flag: cutlass.Int32, expression: cutlass.Constexpr) -> None:
    if cutlass.const_expr(expression):
        _ = mark(mSlots, 0) if flag > 0 else mark(mSlots, 1)
    elif flag > 0:
        mark(mSlots, 0)
    else:
        mark(mSlots, 1)


@cute.jit
def launch(mSlots: cute.Tensor, flag: cutlass.Int32, expression: cutlass.Constexpr) -> None:
    choose(mSlots, flag, expression).launch(grid=(1, 1, 1), block=(1, 1, 1))


def compiled_arms(expression: bool) -> str:
    slots = make_fake_compact_tensor(cutlass.Int32, (2,))
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(
            launch, slots, 1, expression, options=f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}"
        )
        ptx = next(Path(folder).glob("*.ptx")).read_text()
    stores = sum(f" {value}" in ptx for value in MARKS)
    return f"{stores} stores and {'a' if 'setp.' in ptx else 'no'} test of the condition"


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: compiled_arms(expression=False))
    if control != RIGHT:
        print(f"CANNOT TELL: the if statement gives {control:.300}")
        return 125
    got = attempt(lambda: compiled_arms(expression=True))
    if got == RIGHT:
        print(f"RIGHT: the expression gives {got}")
        return 0
    if got == "2 stores and no test of the condition":
        print(f"BUG: the expression gives {got}, so both arms run; right is that one runs")
        return 1
    print(f"OTHER SYMPTOM: the expression gives {got:.300}; right is {RIGHT}")
    return 125


if __name__ == "__main__":
    sys.exit(main())
