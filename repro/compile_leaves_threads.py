# /// cutecheck
# title = "every compile leaves threads behind"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3062"
# dsl = "<4.5.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "each of four compiles adds threads"
# no_tripwire = "every compile does it, whatever the code"
# ///
"""A process that compiles thousands of kernels then runs out of threads.

Control: four rounds that compile nothing.
Subject: four rounds that compile a kernel and drop it.
"""

import gc
import itertools
import os
import pathlib
import re
import sys
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
os.environ["CUTE_DSL_ARCH"] = "sm_89"  # code for another target is never loaded, so it needs no driver

try:
    import cutlass.cute as cute
except Exception as error:
    print("CANNOT TELL: an import failed:", *str(error).split())
    sys.exit(125)

RIGHT = "no steady growth"


@cute.kernel
def kernel() -> None: ...


@cute.jit
def launch() -> None:
    kernel().launch(grid=(1, 1, 1), block=(32, 1, 1))


def growth(work: Callable[[], object]) -> str:
    counts = []
    for _ in range(5):
        work()
        gc.collect()
        counts.append(len(list(pathlib.Path("/proc/self/task").iterdir())))
    return f"threads {counts}" if all(a < b for a, b in itertools.pairwise(counts)) else RIGHT


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: growth(lambda: None))
    if control != RIGHT:
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    got = attempt(lambda: growth(lambda: cute.compile(launch, options="--gpu-arch sm_80")))
    if got == RIGHT:
        print(f"RIGHT: got {got}")
        return 0
    is_known = got.startswith("threads")
    print(f"{'BUG' if is_known else 'OTHER SYMPTOM'}: got {got:.300}; right is {RIGHT}")
    return 1 if is_known else 125


if __name__ == "__main__":
    sys.exit(main())
