# /// cutecheck
# title = "complement, or a divide, aborts on a nested layout with a run-time stride"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the process ends with SIGABRT"
# workaround = "make the stride static"
# diagnostic = ["std::bad_variant_access ... in complement", "std::bad_variant_access ... in *_divide"]
# lookalike = ["std::bad_variant_access", "wrong index for variant"]
# ///
"""The complement of ((3,2)):((d,1)) in 12, with d = 2, has size 2. A divide complements its tiler.

Control: d is static.
Subject: d is known only at run time. An error would do: the modes can't be sorted at compile time.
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
def complement_size(run_time_d: cutlass.Int32, static: cutlass.Constexpr) -> str:
    d = 2 if cutlass.const_expr(static) else run_time_d
    return str(cute.size(cute.complement(cute.make_layout(((3, 2),), stride=((d, 1),)), 12).shape))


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
    control = in_child(lambda: complement_size(2, True))
    if control != "2":
        print(f"CANNOT TELL: a static stride gives {control:.300}")
        return 125
    got = in_child(lambda: complement_size(2, False))
    if got == "?" or REFUSAL.match(got):
        print(f"RIGHT: a run-time stride gives {got:.300}")
        return 0
    if got == "SIGABRT":
        print(f"BUG: a run-time stride gives {got}; right is a layout, or an error")
        return 1
    print(f"OTHER SYMPTOM: a run-time stride gives {got:.300}; right is a layout, or an error")
    return 125


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    if finding.subject != "run-time" or "bad_variant_access" not in finding.symptom:
        return False
    if not finding.operation.endswith(("complement", "_divide", "local_tile")):
        return False
    layouts = [finding.facts["layout"]] if finding.operation == "complement" else finding.facts["tilers"]
    nested = [x["leaves"] for x in layouts if len(x["modes"]) == 1 < len(x["leaves"])]
    return any("stride" in leaf["run_time"] for leaves in nested for leaf in leaves)


if __name__ == "__main__":
    sys.exit(main())
