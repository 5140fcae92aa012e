# /// cutecheck
# title = "a bulk copy inside elect_one elects a second time"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3391"
# dsl = ">=4.6.0,<4.6.2"
# cuda = ">=12"
# gpu = "none"
# symptom = "the PTX holds two elect.sync"
# workaround = "on these releases alone, leave out elect_one: the copy elects a lane itself"
# ///
"""Only one lane enters elect_one, so a second elect.sync inside it waits for lanes that never come.

Control: an ordinary store inside elect_one.
Subject: a copy with CopyBulkG2SOp inside it. Both are compiled, and not run.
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
    from cutlass.cute.nvgpu import cpasync
    from cutlass.cute.runtime import make_fake_compact_tensor
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


@cute.kernel
def elected(mData: cute.Tensor, bulk: cutlass.Constexpr) -> None:
    sData = cute.make_tensor(cute.arch.alloc_smem(cutlass.Int32, 4, 128), cute.make_layout(4))
    barrier = cute.arch.alloc_smem(cutlass.Int64, 1, 8)
    atom = cute.make_copy_atom(cpasync.CopyBulkG2SOp(), cutlass.Int32)
    with cute.arch.elect_one():
        if cutlass.const_expr(bulk):
            cute.copy(atom, mData, sData, mbar_ptr=barrier)
        else:
            mData[0] = 1


@cute.jit
def launch(mData: cute.Tensor, bulk: cutlass.Constexpr) -> None:
    elected(mData, bulk).launch(grid=(1, 1, 1), block=(32, 1, 1))


def instructions(bulk: bool) -> str:
    data = make_fake_compact_tensor(cutlass.Int32, (4,), assumed_align=16)
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(launch, data, bulk, options=f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}")
        ptx = next(Path(folder).glob("*.ptx")).read_text()
    return ", ".join(re.findall(r"elect\.sync|cp\.async\.bulk|st\.global", ptx))


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: instructions(bulk=False))
    if control != "elect.sync, st.global":
        print(f"CANNOT TELL: the ordinary store gives {control:.300}")
        return 125
    got = attempt(lambda: instructions(bulk=True))
    if got == "elect.sync, cp.async.bulk":
        print(f"RIGHT: the bulk copy gives {got}")
        return 0
    if got == "elect.sync, elect.sync, cp.async.bulk":
        print(f"BUG: the bulk copy gives {got}; right is one elect.sync")
        return 1
    print(f"OTHER SYMPTOM: the bulk copy gives {got:.300}; right is elect.sync, cp.async.bulk")
    return 125


if __name__ == "__main__":
    sys.exit(main())
