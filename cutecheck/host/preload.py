"""The fork server imports this in place of the DSL, since no fork of a process with CUDA can use the GPU.

Up to 4.6.0 the DSL's import starts CUDA even when it is given a target. It also imports TVM-FFI, which asks
torch whether there is a GPU.
"""

import importlib
import os
from unittest import mock

with (
    mock.patch("cuda.bindings.driver.cuInit", side_effect=RuntimeError("not in the fork server")),
    mock.patch.dict(os.environ, PYTORCH_NVML_BASED_CUDA_CHECK="1"),
):
    importlib.import_module("cutlass.cute")
    settings = {name: value for name, value in os.environ.items() if name.startswith("CUTE_DSL_")}
os.environ.update(settings)  # the import writes some, which the patch has just undone
