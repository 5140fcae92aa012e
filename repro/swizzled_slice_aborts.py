# /// cutecheck
# title = "slice_ of a swizzled layout aborts when an extent is not a power of two"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3454"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the process ends with SIGABRT"
# workaround = "pad the extents to powers of two"
# diagnostic = ["Aborted ... in slice ... in slice_", "Aborted ... in slice ... in __getitem__"]
# lookalike = ["Fatal Python error: Aborted", "Aborted (core dumped)"]
# ///
"""slice_ takes the first column of Swizzle<3,4,3> over (rows,2):(2,1).

Control: 8 rows.
Subject: 10 rows. The swizzle moves no offset below 128, so the column is 0, 2, ..., 18.
"""

import multiprocessing
import os
import re
import resource
import signal
import sys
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

# The errors by which the DSL rejects an input on purpose.
REFUSAL = re.compile(r"\w*(Value|Type|NotImplemented|MLIR|Op|UserCode)Error:")


@cute.jit
def first_column(rows: cutlass.Constexpr) -> str:
    plain = cute.make_layout((rows, 2), stride=(2, 1))
    swizzled = cute.make_composed_layout(cute.make_swizzle(3, 4, 3), 0, plain)
    return offsets(cute.slice_(swizzled, (None, 0)))


def offsets(layout: cute.Layout) -> str:
    return str([layout(i) for i in range(cute.size(layout))])


def in_child(call: Callable[[], object]) -> str:
    """What the call returns or raises in a child process, or the signal that ends it."""

    def report() -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        try:
            text = str(call())
        except Exception as error:
            text = f"{type(error).__name__}: {error}"
        sender.send(" ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())[:300])

    try:
        receiver, sender = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(target=report)
        child.start()
        child.join()
        return receiver.recv() if receiver.poll() else signal.Signals(-(child.exitcode or 0)).name
    except Exception as error:
        return f"no answer from the child: {error!r}"


def main() -> int:
    control = in_child(lambda: first_column(8))
    if control != str(list(range(0, 16, 2))):
        print(f"CANNOT TELL: a layout of 8 rows gives {control:.300}")
        return 125
    got = in_child(lambda: first_column(10))
    if got == str(list(range(0, 20, 2))) or REFUSAL.match(got):
        print(f"RIGHT: 10 rows give {got}")
        return 0
    if got == "SIGABRT":
        print("BUG: 10 rows give SIGABRT; right is 0, 2, ..., 18, or an error")
        return 1
    print(f"OTHER SYMPTOM: 10 rows give {got}; right is 0, 2, ..., 18, or an error")
    return 125


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    if finding.operation not in ("swizzled slice_", "swizzled slice_and_offset") or finding.kind != "crash":
        return False
    layout = finding.facts["layout"]
    numbers = [leaf[name] for leaf in layout["leaves"] for name in ("extent", "stride")]
    signals = ("SIGABRT", "SIGSEGV") if layout["is_tensor"] else "SIGABRT"
    return any(number & (number - 1) for number in numbers) and finding.symptom.startswith(signals)


if __name__ == "__main__":
    sys.exit(main())
