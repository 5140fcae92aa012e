# /// cutecheck
# title = "** of run-time integers crashes or fails the compile of a kernel"
# dsl = ">=4.3.5,<4.9.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the process ends with SIGSEGV, or the NVVM backend fails"
# workaround = "multiply in a loop, or raise a float"
# lookalike = ["Fatal Python error: Segmentation fault", "NVVM backend compilation failed"]
# ///
"""It compiles for the host. Control: the same power of Float32 values."""

import multiprocessing
import os
import resource
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Code for another target than this one is compiled but never loaded, so it needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_89"

try:
    import cutlass.cute as cute
    from cutlass import Constexpr, Float32, Int32
    from cutlass.cute.runtime import make_fake_compact_tensor
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


def power(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    mOut[0] = mIn[0] ** mIn[1]


@cute.kernel
def apply(mIn: cute.Tensor, mOut: cute.Tensor, function: Constexpr) -> None:
    function(mIn, mOut)


@cute.jit
def launch(mIn: cute.Tensor, mOut: cute.Tensor, function: Constexpr) -> None:
    apply(mIn, mOut, function).launch(grid=(1, 1, 1), block=(1, 1, 1))


def compiled(function: Any, dtype: Any) -> str:
    """The PTX, or the error."""
    tensors = [make_fake_compact_tensor(dtype, (8,), assumed_align=16) for _ in range(2)]
    try:
        with tempfile.TemporaryDirectory() as folder:
            options = f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}"
            cute.compile(launch, *tensors, function, options=options)
            return next(Path(folder).glob("*.ptx")).read_text()
    except Exception as error:
        return " ".join(f"{type(error).__name__}: {error}".split())


def in_child(function: Any, dtype: Any) -> str:
    """The same, or the signal that ends the compile."""

    def report() -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        sender.send(compiled(function, dtype)[:8000])

    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=report)
    child.start()
    child.join()
    if receiver.poll():
        return str(receiver.recv())
    return signal.Signals(-child.exitcode).name if child.exitcode and child.exitcode < 0 else "no answer"


def main() -> int:
    if "st.global" not in (control := in_child(power, Float32)):
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    got = in_child(power, Int32)
    verdict = (
        "RIGHT"
        if "st.global" in got
        else "BUG"
        if got == "SIGSEGV" or "NVVM backend" in got
        else "OTHER SYMPTOM"
    )
    shown = "a kernel" if verdict == "RIGHT" else got
    print(f"{verdict}: Int32 ** Int32 gives {shown:.300}; right is a kernel")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
