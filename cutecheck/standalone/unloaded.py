"""Compile a kernel that nothing will launch."""

from typing import Any

from cutlass.cutlass_dsl import CuTeDSL

from cutecheck.standalone.tensors import compile_kernel


def compile_unloaded(kernel: Any, specs: Any, target: str, folder: str) -> tuple[Any, str]:
    """The DSL builds host code only for its own target. That is slow, and before 4.5 it needs a driver."""
    settings = CuTeDSL._get_dsl().envar
    usual = settings.arch
    if usual == target:
        settings.arch = "sm_90a" if target == "sm_89" else "sm_89"
    try:
        return compile_kernel(kernel, specs, target, folder)
    finally:
        settings.arch = usual
