"""The floor for tools/speed.py: plain pytest, compiling and launching the smallest `mma.sync` 1,232 times."""

import cutlass.cute as cute
import pytest
import torch
from cutlass.cute.runtime import from_dlpack

from kernels.mma.mma_sync import MmaSync


@pytest.mark.parametrize("repeat", range(1232))
def test_smallest_mma(repeat: int) -> None:
    a, b, c, d = (torch.ones(32, values, dtype=torch.float16, device="cuda") for values in (4, 2, 4, 4))
    tensors = [from_dlpack(x, assumed_align=16) for x in (a, b, c, d)]
    cute.compile(MmaSync("f16", "f16", 8), *tensors)(*tensors)
    assert d.unique().tolist() == [9]
