# /// cutecheck
# title = "pipeline.wait fails however it is called"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "a TypeError about its arguments, or an error about its parameter loc"
# workaround = "call pipeline.arrive_and_wait"
# diagnostic = [
#   "TypeError: wait() takes 0 positional arguments",
#   "wait() got an unexpected keyword argument 'loc'",
#   "Function 'wait' decorated with @dsl_user_op does not accept",
#   "name 'loc' is not defined",
# ]
# ///
"""pipeline.wait says that it routes the call to arrive_and_wait, but passes on no barrier and no count.

Control: pipeline.arrive_and_wait(1, 64).
Subject: pipeline.wait(1, 64).
"""

import os
import pathlib
import re
import sys
import tempfile
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
os.environ["CUTE_DSL_ARCH"] = "sm_89"  # code for another target is never loaded, so it needs no driver

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass import pipeline
except Exception as error:
    print("CANNOT TELL: an import failed:", *str(error).split())
    sys.exit(125)

RIGHT = "bar.sync"


@cute.kernel
def kernel(wait: cutlass.Constexpr) -> None:
    wait()


@cute.jit
def launch(wait: cutlass.Constexpr) -> None:
    kernel(wait).launch(grid=(1, 1, 1), block=(64, 1, 1))


def barrier_in_ptx(wait: Callable[[], object]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(launch, wait, options=f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}")
        ptx = next(pathlib.Path(folder).glob("*.ptx")).read_text()
    return " ".join(re.findall(r"\bbar(?:rier)?\.[\w.]+", ptx))


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: barrier_in_ptx(lambda: pipeline.arrive_and_wait(1, 64)))
    if control != RIGHT:
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    got = attempt(lambda: barrier_in_ptx(lambda: pipeline.wait(1, 64)))
    if got == RIGHT:
        print(f"RIGHT: got {got}")
        return 0
    is_known = re.search(r"wait\(\) takes 0 |'loc'", got)
    print(f"{'BUG' if is_known else 'OTHER SYMPTOM'}: got {got:.300}; right is {RIGHT}")
    return 1 if is_known else 125


if __name__ == "__main__":
    sys.exit(main())
