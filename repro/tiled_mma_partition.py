# /// cutecheck
# title = "make_tiled_mma partitions A, B and C by the hardware's lane rules"
# dsl = []
# cuda = ">=12"
# gpu = "none"
# symptom = "a thread holds other coordinates than the lane rules give it"
# ///
"""Every coordinate that every thread holds of A, B and C, for the f16 m16n8k16 mma.sync.

Control: an identity tensor, not partitioned, gives back its own coordinates.
Subject: its partitions in seven tilings, 20,992 coordinates in all.
"""

import math
import os
import re
import sys
from collections.abc import Callable
from typing import NamedTuple

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Tracing is enough, and needs no driver.
os.environ.update(CUTE_DSL_ARCH="sm_90a", CUTE_DSL_DRYRUN="1")

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.nvgpu import warp
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

ATOM = {"M": 16, "N": 8, "K": 16}
MODES = {"A": "MK", "B": "NK", "C": "MN"}
STEPS: dict[str, list[tuple[int, int]]] = {}
EQUAL, DIFFERENT = "20992 coordinates that follow the lane rules", "a wrong coordinate"


class Tiling(NamedTuple):
    name: str
    problem: tuple[int, int, int]
    warps: tuple[int, int, int]
    warp_strides: tuple[int, int, int] = (1, 2, 4)
    tile: tuple[int, int, int] | None = None
    permuted_m: bool = False


TILINGS = [
    Tiling("one warp", (16, 8, 16), (1, 1, 1), (1, 1, 1)),
    Tiling("four warps", (32, 16, 16), (2, 2, 1)),
    Tiling("larger input", (64, 32, 32), (2, 2, 1)),
    Tiling("reordered warps", (32, 16, 16), (2, 2, 1), (2, 1, 0)),
    Tiling("explicit tile extent", (64, 32, 16), (2, 2, 1), tile=(64, 32, 16)),
    Tiling("permuted M", (32, 16, 16), (2, 2, 1), permuted_m=True),
    Tiling("K thread tiling", (16, 8, 32), (1, 1, 2), (1, 1, 1)),
]


def lane_rule(operand: str, lane: int) -> list[tuple[int, int]]:
    """A lane's coordinates within one instruction, in register order, from the PTX manual."""
    group, pair = lane // 4, 2 * (lane % 4)
    if operand == "A":
        return [(group + 8 * (i // 2 % 2), pair + i % 2 + 8 * (i // 4)) for i in range(8)]
    if operand == "B":
        return [(group, pair + i % 2 + 8 * (i // 2)) for i in range(4)]
    return [(group + 8 * (i // 2), pair + i % 2) for i in range(4)]


def expected(tiling: Tiling, operand: str, thread: int) -> list[tuple[int, int]]:
    def origins(mode: str) -> range:
        axis = "MNK".index(mode)
        position = thread // 32 // max(tiling.warp_strides[axis], 1) % tiling.warps[axis]
        return range(ATOM[mode] * position, tiling.problem[axis], ATOM[mode] * tiling.warps[axis])

    rows, columns = map(origins, MODES[operand])
    held = [
        (row + r, column + c)
        for column in columns
        for row in rows
        for r, c in lane_rule(operand, thread % 32)
    ]
    if tiling.permuted_m and operand != "B":
        return [(32 * (m // 32) + 4 * (m % 8) + m % 32 // 8, column) for m, column in held]
    return held


def coordinates(tensor: cute.Tensor) -> list[tuple[int, int]]:
    """Reading an element is slow, and tensors of one layout differ only in where they start."""
    row, column = tensor[0]
    if (layout := str(tensor.layout)) not in STEPS:
        STEPS[layout] = [(m - row, n - column) for m, n in (tensor[i] for i in range(cute.size(tensor)))]
    return [(row + m, column + n) for m, n in STEPS[layout]]


def identity_works() -> bool:
    return coordinates(cute.make_identity_tensor((16, 8))) == [(m, n) for n in range(8) for m in range(16)]


def compare_tilings() -> str:
    op, count = warp.MmaF16BF16Op(cutlass.Float16, cutlass.Float16, (16, 8, 16)), 0
    for tiling in TILINGS:
        tile = (cute.make_layout((8, 4), stride=(4, 1)), 16, 16) if tiling.permuted_m else tiling.tile
        mma = cute.make_tiled_mma(op, cute.make_layout(tiling.warps, stride=tiling.warp_strides), tile)
        for operand, modes in MODES.items():
            whole = cute.make_identity_tensor(tuple(tiling.problem["MNK".index(mode)] for mode in modes))
            for thread in range(32 * math.prod(tiling.warps)):
                got = coordinates(getattr(mma.get_slice(thread), f"partition_{operand}")(whole))
                if got != (right := expected(tiling, operand, thread)):
                    where = f"{tiling.name}, {operand}, thread {thread}"
                    return f"{DIFFERENT}: {where} holds {got}; right is {right}"
                count += len(got)
    return f"{count} coordinates that follow the lane rules"


@cute.jit
def traced(function: cutlass.Constexpr) -> str:
    """Layouts exist only while the DSL traces."""
    return str(function())


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: traced(identity_works))
    if control != "True":
        print(f"CANNOT TELL: reading an identity tensor gives {control:.300}")
        return 125
    got = attempt(lambda: traced(compare_tilings))
    if got == EQUAL:
        print(f"RIGHT: the seven tilings give {got}")
        return 0
    if got.startswith(DIFFERENT):
        print(f"BUG: {got}")
        return 1
    print(f"OTHER SYMPTOM: the seven tilings give {got:.300}; right is {EQUAL}")
    return 125


if __name__ == "__main__":
    sys.exit(main())
