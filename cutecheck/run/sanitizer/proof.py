"""Launch a kernel that is faulty on purpose. As a program, it takes the fault's name."""

import sys
import tempfile

from cutecheck.host.dsl import spelled_target
from cutecheck.host.gpu import machine
from cutecheck.standalone.tensors import TensorSpec, compile_kernel, dsl_tensor
from kernels.sanitizer.faulty import Faulty

SPEC = TensorSpec("s32", (64,), (1,))


def launch_faulty(fault: str) -> None:
    import torch

    machine().require()
    with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
        function, _ = compile_kernel(Faulty(fault), [SPEC], spelled_target(machine().cards[0].target), folder)
    function(dsl_tensor(SPEC, torch.empty(SPEC.shape, dtype=torch.int32, device="cuda")))
    torch.cuda.synchronize()


if __name__ == "__main__":
    launch_faulty(sys.argv[1])
