# /// cutecheck
# title = "autovec_copy aborts on a 4-bit tensor that starts in the middle of a byte"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the process ends with SIGABRT"
# workaround = "start the tensor at an even element"
# diagnostic = "Aborted ... in max_alignment"
# lookalike = ["Fatal Python error: Aborted", "Aborted (core dumped)"]
# ///
"""Eight Int4 are copied from some way into a tensor. The abort is in the pointer's max_alignment.

Control: they start at element 2.
Subject: at element 1.
"""

import os
import resource
import signal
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
def copy_from(first: cutlass.Constexpr) -> None:
    start = cute.make_ptr(cutlass.Int4, 1024, assumed_align=16) + first
    cute.autovec_copy(cute.make_tensor(start, cute.make_layout(8)), cute.make_rmem_tensor(8, cutlass.Int4))


def ending(first: int) -> str:
    """How a child that traces the copy ends."""
    if not (child := os.fork()):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os._exit(attempt(lambda: copy_from(first)).startswith("raises"))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return {0: "a copy", 1: "an error"}.get(status) or signal.Signals(-status).name


def attempt(call: Callable[[], object]) -> str:
    try:
        return str(call())
    except Exception as error:
        return " ".join(f"raises {type(error).__name__}: {error}".split())


def main() -> int:
    control, got = attempt(lambda: ending(2)), attempt(lambda: ending(1))
    if control != "a copy":
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    if got in ("a copy", "an error"):
        print(f"RIGHT: an odd start gives {got:.300}")
        return 0
    is_the_bug = got == "SIGABRT"
    verdict = "BUG" if is_the_bug else "OTHER SYMPTOM"
    print(f"{verdict}: an odd start gives {got:.300}; right is a copy, or a refusal")
    return 1 if is_the_bug else 125


if __name__ == "__main__":
    sys.exit(main())
