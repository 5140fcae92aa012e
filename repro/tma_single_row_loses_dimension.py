# /// cutecheck
# title = "a TMA load from a tensor with one static row is issued with a dimension too few"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the PTX has cp.async.bulk.tensor.1d for a box of 8 x 16"
# workaround = "pad the tensor so that the extent is at least 2"
# ///
"""TMA loads a box of 8 x 16 from a static tensor of rows x 64, and should fill the missing rows with zeros.

Control: 2 rows.
Subject: 1 row. The atom keeps its box of two dimensions, but the coordinates lose the row, and so does the
instruction. On an H100 such a launch ends with an illegal instruction.
"""

import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Code for another target than the process's own is compiled but never loaded, so it needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_89"

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.nvgpu import cpasync
    from cutlass.cute.runtime import make_fake_tensor
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

BOX = (8, 16)


@cute.kernel
def load_box(tma: cute.CopyAtom, mX: cute.Tensor) -> None:
    start = cute.arch.alloc_smem(cutlass.Float16, 128, alignment=128)
    sX = cute.make_tensor(start, cute.make_layout((BOX,), stride=((16, 1),)))
    full = cute.arch.alloc_smem(cutlass.Int64, 1)
    with cute.arch.elect_one():
        cute.arch.mbarrier_init(full, 1)
        cute.arch.mbarrier_init_fence()
        cute.arch.mbarrier_arrive_and_expect_tx(full, 256)
    cute.arch.sync_threads()  # the barrier exists before TMA signals it
    tXsX, tXgX = cpasync.tma_partition(tma, 0, cute.make_layout(1), sX, cute.zipped_divide(mX, BOX))
    cute.copy(tma, tXgX[None, 0], tXsX, tma_bar_ptr=full)
    cute.arch.mbarrier_wait(full, 0)


@cute.jit
def launch(mX: cute.Tensor) -> None:
    op, box = cpasync.CopyBulkTensorTileG2SOp(), cute.make_layout(BOX, stride=(16, 1))
    tma, coordinates = cpasync.make_tiled_tma_atom(op, mX, box, BOX)
    load_box(tma, coordinates).launch(grid=(1, 1, 1), block=(32, 1, 1))


def dimensions(rows: int) -> str:
    """Of each TMA instruction, or the error."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            tensor = make_fake_tensor(cutlass.Float16, (rows, 64), (64, 1), assumed_align=16)
            cute.compile(launch, tensor, options=f"--gpu-arch sm_90a --keep-ptx --dump-dir '{folder}'")
            ptx = next(Path(folder).glob("*.ptx")).read_text()
    except Exception as error:
        return " ".join(re.sub(r"\x1b\[[\d;]*m", "", f"{type(error).__name__}: {error}").split())[:300]
    return " and ".join(re.findall(r"cp\.async\.bulk\.tensor\.(\dd)", ptx)) or "no load"


def main() -> int:
    if (control := dimensions(2)) != "2d":
        print(f"CANNOT TELL: 2 rows give {control}")
        return 125
    got = dimensions(1)
    status, word = {"2d": (0, "RIGHT"), "1d": (1, "BUG")}.get(got, (125, "OTHER SYMPTOM"))
    print(f"{word}: 1 row gives {got}; right is 2d")
    return status


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    if finding.operation != "pipeline" or "illegal instruction" not in finding.symptom:
        return False
    inputs = [finding.facts["operands"][name] for name in "AB"]
    # With a batch, the coordinates keep their length.
    unbatched = [x for x in inputs if x["shape"][0] == 1 or not x["strides"][0]]
    has_one_row = any(x["shape"][1 if x["strides"][2] == 1 else 2] == 1 for x in unbatched)
    return not finding.facts["dynamic"] and has_one_row


if __name__ == "__main__":
    sys.exit(main())
