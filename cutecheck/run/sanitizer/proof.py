"""Launch a kernel that is faulty on purpose. As a program, it takes the fault's name."""

import sys

from cutecheck.check.build import build
from cutecheck.host.gpu import machine
from cutecheck.standalone.tensors import TensorSpec, dsl_tensor
from kernels.sanitizer.faulty import Faulty

SPEC = TensorSpec("s32", (64,), (1,))


def launch_faulty(fault: str) -> None:
    import torch

    machine().require()
    built = build(Faulty(fault), (SPEC,), machine().cards[0].target)
    built.function(dsl_tensor(SPEC, torch.empty(SPEC.shape, dtype=torch.int32, device="cuda")))
    torch.cuda.synchronize()


if __name__ == "__main__":
    launch_faulty(sys.argv[1])
