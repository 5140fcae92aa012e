# /// cutecheck
# title = "TMA's coordinates stand still along a static extent of 1, so a second box loads the column again"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the second box starts at column 0"
# workaround = "pad the tensor so that the extent is at least 2"
# ///
"""A tile of 8 x 16 is loaded as two boxes of 8 x 8, from a static tensor of 8 x columns. The second box
lies past the end, where TMA gives zeros.

Control: 2 columns. The second box starts at column 8.
Subject: 1 column. It starts at column 0, so on an H100 a matmul with a static K of 1 is silently wrong.
"""

import os
import re
import sys
from typing import Any

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Tracing is enough, and needs no driver.
os.environ.update(CUTE_DSL_ARCH="sm_90a", CUTE_DSL_DRYRUN="1")

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.nvgpu import cpasync
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


@cute.jit
def second_box(columns: cutlass.Constexpr) -> str:
    start = cute.make_ptr(cutlass.Float16, 1024, cute.AddressSpace.gmem, assumed_align=16)
    mX = cute.make_tensor(start, cute.make_layout((8, columns), stride=(16, 1)))
    tile = cute.make_layout((8, (8, 2)), stride=(8, (1, 64)))
    _, coordinates = cpasync.make_tiled_tma_atom(cpasync.CopyBulkTensorTileG2SOp(), mX, tile, (8, 16))
    return f"column {cute.local_tile(coordinates, (8, 16), (0, 0))[0, 8][0]}"


def attempt(columns: int) -> str:
    try:
        return second_box(columns)
    except Exception as error:
        return " ".join(re.sub(r"\x1b\[[\d;]*m", "", f"{type(error).__name__}: {error}").split())[:300]


def main() -> int:
    if (control := attempt(2)) != "column 8":
        print(f"CANNOT TELL: 2 columns give {control}")
        return 125
    got = attempt(1)
    status, word = {"column 8": (0, "RIGHT"), "column 0": (1, "BUG")}.get(got, (125, "OTHER SYMPTOM"))
    print(f"{word}: with 1 column, the second box starts at {got}; right is column 8")
    return status


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    if finding.operation != "pipeline" or not re.fullmatch(r"D: .* values are wrong", finding.symptom):
        return False
    facts = finding.facts
    has_boxes_along_k = "k" in facts["majors"] and 2 * facts["tile"][2] > (facts["swizzle"] or 16)
    return not facts["dynamic"] and facts["problem"][3] == 1 and has_boxes_along_k


if __name__ == "__main__":
    sys.exit(main())
