# /// cutecheck
# title = "in a kernel, abs(x) % y takes abs of the lowest Int32 as positive"
# dsl = ">=4.5.0"
# cuda = "==12.*"
# gpu = "sm_90a"
# symptom = "abs(-2147483648) % -2147483647 gives 1"
# workaround = "keep -2147483648 out of abs, or take its result as a Uint32"
# no_tripwire = "it needs one value at run time, and abs before % is common and harmless"
# ///
"""Integers wrap, so abs gives -2147483648 again, and % has the sign of its left side. So it is on the host.

The PTX is abs.s32, then rem.s32. The assembler inside the DSL leaves out the remainder's sign.
Control: the other lane, with -7 and -5.
"""

import sys

try:
    import cutlass.cute as cute
    import torch
    from cutlass import Int32
    from cutlass.cute.runtime import from_dlpack
except Exception as error:
    print("CANNOT TELL: the DSL or torch can't be imported:", *str(error).split())
    sys.exit(125)

CONTROL, SUBJECT = [-7, -5], [-(2**31), 1 - 2**31]
RIGHT_CONTROL, RIGHT, SYMPTOM = "2", "-1", "1"


@cute.kernel
def compute(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    lane = cute.arch.thread_idx()[0]
    mOut[lane] = abs(Int32(mIn[lane, 0])) % mIn[lane, 1]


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
    print(f"{verdict}: abs(-2147483648) % -2147483647 gives {got}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Exception as error:  # uncaught, it would exit 1, which means that the bug shows
        print(f"CANNOT TELL: {type(error).__name__}:", *str(error).split())
        sys.exit(125)
