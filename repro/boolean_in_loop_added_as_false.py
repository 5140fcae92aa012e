# /// cutecheck
# title = "in a kernel, a Boolean that a loop changes can be added as 0 while it is true"
# dsl = ">=4.3.5"
# cuda = "<13.3"
# gpu = "sm_90a"
# symptom = "True + 1 gives 1 on the second trip"
# workaround = "carry the flag as an Int32"
# no_tripwire = "it depends on how the assembler arranges the code around the sum"
# ///
"""The flag stays true, so the last trip leaves True + 1, which is 2. So it is on the host.

The PTX is right: it makes a number of the predicate, and then clears the predicate for the next trip. The
assembler inside the DSL moves the first behind the second. Control: the other lane, whose flag is false.
"""

import re
import sys
from typing import Any

try:
    import cutlass.cute as cute
    import torch
    from cutlass import Int32
    from cutlass.cute.runtime import from_dlpack
except Exception as error:
    print("CANNOT TELL: the DSL or torch can't be imported:", *str(error).split())
    sys.exit(125)

CONTROL, SUBJECT = [9, 0, 0, 1], [9, 0, 1, 1]
RIGHT_CONTROL, RIGHT, SYMPTOM = "9", "2", "1"


@cute.kernel
def compute(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    lane = cute.arch.thread_idx()[0]
    total, start, flag, stays = mIn[lane, 0], mIn[lane, 1], mIn[lane, 2] != 0, mIn[lane, 3]
    cells = cute.make_rmem_tensor(4, Int32)
    cells.fill(1)
    for trip in range(start & 1, 2):
        if flag or flag:
            if stays == 0:
                flag = False
                total = cells[trip & 3]
            else:
                total = flag + trip
    mOut[lane] = total


@cute.jit
def launch(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    compute(mIn, mOut).launch(grid=(1, 1, 1), block=(2, 1, 1))


def main() -> int:
    if not torch.cuda.is_available() or torch.cuda.get_device_capability() != (9, 0):
        print("CANNOT TELL: it was measured on a GPU of compute capability 9.0, and needs one")
        return 125
    inputs = torch.tensor([CONTROL, SUBJECT], dtype=torch.int32, device="cuda")
    outputs = torch.full((2,), 99, dtype=torch.int32, device="cuda")
    tensors = from_dlpack(inputs), from_dlpack(outputs)
    cute.compile(launch, *tensors)(*tensors)
    control, got = map(str, outputs.tolist())
    if control != RIGHT_CONTROL:
        print(f"CANNOT TELL: the control gives {control}; right is {RIGHT_CONTROL}")
        return 125
    verdict = {RIGHT: "RIGHT", SYMPTOM: "BUG"}.get(got, "OTHER SYMPTOM")
    print(f"{verdict}: True + 1 gives {got}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug: a loop both sets a Boolean and adds it."""
    import ast

    if finding.subject != "programs" or finding.kind != "wrong" or not finding.facts["in_kernel"]:
        return False
    numbers = re.search(r"is (?:Int|Uint)\d+\((-?\d+)\); right is \w+\((-?\d+)\)", finding.symptom)
    if not numbers or abs(int(numbers[1]) - int(numbers[2])) > 8:  # a generated loop has no more trips
        return False
    nodes = list(ast.walk(ast.parse(finding.facts["source"])))
    flags = {x.arg for x in nodes if isinstance(x, ast.arg) and getattr(x.annotation, "id", "") == "Boolean"}
    for loop in (list(ast.walk(x)) for x in nodes if isinstance(x, ast.For | ast.While)):
        changed = {x.id for x in loop if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)}
        sums = [x for x in loop if isinstance(getattr(x, "op", None), ast.Add | ast.Sub)]
        added = {getattr(side, "id", "") for x in sums for side in ast.iter_child_nodes(x)}
        if flags & changed & added:
            return True
    return False


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Exception as error:  # uncaught, it would exit 1, which means that the bug shows
        print(f"CANNOT TELL: {type(error).__name__}:", *str(error).split())
        sys.exit(125)
