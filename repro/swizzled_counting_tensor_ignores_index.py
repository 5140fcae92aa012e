# /// cutecheck
# title = "an element of a tensor of integers with a swizzled layout is always its first"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the element is 0"
# workaround = "call the swizzled layout itself with the coordinate"
# ///
"""A tensor's element is its start plus its layout at the coordinate. Here the start is the integer 0.

Control: the swizzled layout itself, at (9, 0).
Subject: the tensor there.
"""

import multiprocessing
import os
import resource
import sys
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# The element is known while tracing, which needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_90a"

try:
    import cutlass
    import cutlass.cute as cute
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


@cute.jit
def trace(note: cutlass.Constexpr) -> None:
    rows = cute.make_layout((32, 16), stride=(16, 1))
    layout = cute.make_composed_layout(cute.make_swizzle(3, 4, 3), 0, rows)
    note(layout)


def offset(read: Callable[[cute.ComposedLayout], object]) -> str:
    """It is read in a child, since up to 4.5 the compile then dies."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def compile_it() -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        cute.compile(trace, lambda layout: sender.send(str(read(layout))))

    child = multiprocessing.get_context("fork").Process(target=compile_it)
    child.start()
    child.join()
    return str(receiver.recv()) if receiver.poll() else f"exit status {child.exitcode}"


def attempt(call: Callable[[], object]) -> str:
    try:
        return str(call())
    except Exception as error:
        return " ".join(f"raises {type(error).__name__}: {error}".split())


def main() -> int:
    control, got = (
        attempt(lambda: offset(lambda layout: layout((9, 0)))),
        attempt(lambda: offset(lambda layout: cute.make_tensor(0, layout)[9, 0])),
    )
    if control != "128":
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    if got == "128":
        print(f"RIGHT: the tensor gives {got:.300}")
        return 0
    is_the_bug = got == "0"
    verdict = "BUG" if is_the_bug else "OTHER SYMPTOM"
    print(f"{verdict}: the tensor gives {got:.300}; right is 128")
    return 1 if is_the_bug else 125


if __name__ == "__main__":
    sys.exit(main())
