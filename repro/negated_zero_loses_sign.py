# /// cutecheck
# title = "in a kernel, -Float32(flag) of a false flag can give 0.0 for -0.0"
# dsl = ">=4.6.0"
# cuda = ">=12"
# gpu = "sm_90a"
# symptom = "-Float32(False) gives 0.0"
# workaround = "choose between the constants -1.0 and -0.0"
# no_tripwire = "it depends on how the assembler arranges the code around the negation"
# ///
"""IEEE 754 and PTX's neg turn 0.0 into -0.0, and so does this kernel without its loop.

The PTX is right: selp, cvt and neg.f32. The assembler inside the DSL folds them into a choice between -1.0
and 0.0, for the other floats too. Control: the other lane, whose flag is true.
"""

import re
import sys
from typing import Any

try:
    import cutlass.cute as cute
    import torch
    from cutlass import Float32
    from cutlass.cute.runtime import from_dlpack
except Exception as error:
    print("CANNOT TELL: the DSL or torch can't be imported:", *str(error).split())
    sys.exit(125)

CONTROL, SUBJECT = [0, 0, 0, 1, 0, 0, 0], [0, 0, 0, 0, 0, 0, 0]
RIGHT_CONTROL, RIGHT, SYMPTOM = "-1.0", "-0.0", "0.0"


@cute.kernel
def compute(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    lane = cute.arch.thread_idx()[0]
    trips, x, y, count = mIn[lane, 0], mIn[lane, 1], mIn[lane, 2], mIn[lane, 6]
    rest, step = mOut[lane, 1], mOut[lane, 2]
    for _ in range(1, trips & 3):
        x = y
    flag = (mIn[lane, 3] > 0) | (mIn[lane, 4] > 9)
    if flag:
        pass
    elif mIn[lane, 5] <= 0:
        count -= 1
    else:
        rest -= step
    mIn[lane, 1], mIn[lane, 6], mOut[lane, 1] = x, count, rest
    mOut[lane, 0] = -Float32(flag)


@cute.jit
def launch(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    compute(mIn, mOut).launch(grid=(1, 1, 1), block=(2, 1, 1))


def main() -> int:
    if not torch.cuda.is_available() or torch.cuda.get_device_capability() != (9, 0):
        print("CANNOT TELL: it was measured on a GPU of compute capability 9.0, and needs one")
        return 125
    inputs = torch.tensor([CONTROL, SUBJECT], dtype=torch.int32, device="cuda")
    outputs = torch.full((2, 3), 99, dtype=torch.float32, device="cuda")
    tensors = from_dlpack(inputs), from_dlpack(outputs)
    cute.compile(launch, *tensors)(*tensors)
    control, got = map(str, outputs[:, 0].tolist())
    if control != RIGHT_CONTROL:
        print(f"CANNOT TELL: the control gives {control}; right is {RIGHT_CONTROL}")
        return 125
    verdict = {RIGHT: "RIGHT", SYMPTOM: "BUG"}.get(got, "OTHER SYMPTOM")
    print(f"{verdict}: -Float32(False) gives {got}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug: a float made of a Boolean is negated.

    The compiler makes a negation of a product with -1 too.
    """
    import ast

    def is_minus_one(node: ast.expr) -> bool:
        if isinstance(node, ast.Call) and re.fullmatch(r"(B?Float|Int)\d+", ast.unparse(node.func)):
            return is_minus_one(node.args[0])
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):  # -1 has every bit already
            return is_minus_one(node.left) or is_minus_one(node.right)
        return ast.unparse(node) in ("-1", "-1.0")

    if finding.subject != "programs" or not finding.facts["in_kernel"]:
        return False
    if not re.search(r"is (\w+)\(0\.0\); right is \1\(-0\.0\)", finding.symptom):
        return False
    nodes = list(ast.walk(ast.parse(finding.facts["source"])))
    flags = [x.arg for x in nodes if isinstance(x, ast.arg) and getattr(x.annotation, "id", "") == "Boolean"]
    flag = rf"\b(?:{'|'.join([*flags, 'Boolean'])})\b"
    negated = [ast.unparse(x) for x in nodes if isinstance(x, ast.UnaryOp) and isinstance(x.op, ast.USub)]
    if any(re.search(rf"Float\d+\({flag}|{flag}\)?\.to\(B?Float", text) for text in negated):
        return True
    products = [x for x in nodes if isinstance(x, ast.BinOp) and isinstance(x.op, ast.Mult)]
    sides = [pair for x in products for pair in ((x.left, x.right), (x.right, x.left))]
    return any(is_minus_one(x) and re.search(flag, ast.unparse(y)) for x, y in sides)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Exception as error:  # uncaught, it would exit 1, which means that the bug shows
        print(f"CANNOT TELL: {type(error).__name__}:", *str(error).split())
        sys.exit(125)
