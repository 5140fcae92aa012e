"""The fork server imports this in place of the DSL.

Up to 4.6.0 the DSL's import starts CUDA even when it is given a target, and no fork of that can use the GPU.
"""

import importlib
from unittest import mock

with mock.patch("cuda.bindings.driver.cuInit", side_effect=RuntimeError("not in the fork server")):
    importlib.import_module("cutlass.cute")
