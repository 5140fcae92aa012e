"""The names that a call may use, beside its inputs and pointers."""

from collections.abc import Callable
from typing import Any

import cutlass
import cutlass.cute as cute

from kernels.compat.assembly import assembly, primitives, tensor_of, vector_in, word_of


def vocabulary() -> dict[str, Any]:
    helpers = (assembly, tensor_of, vector_in, word_of, elected, only_if, ignored, at, copy_cell)
    modules = {"cutlass": cutlass, "cute": cute, "arch": cute.arch, "math": cute.math, "prims": primitives()}
    return modules | {helper.__name__: helper for helper in helpers}


def elected(action: Callable[[], Any]) -> None:
    with cute.arch.elect_one():
        action()


@cute.jit
def only_if(condition: Any, action: cutlass.Constexpr, otherwise: Any = None) -> Any:
    result = otherwise
    if cutlass.const_expr(otherwise is None):
        if condition:
            action()
    else:
        if condition:
            result = action()
    return result


def ignored(_: Any) -> None:
    """For a call whose result has no one right value."""


def at(pointer: cute.Pointer) -> Any:
    """The pointer as LLVM has it, which is all that some releases take."""
    return pointer.llvm_ptr


def copy_cell(operation: Any, source: cute.Pointer, target: cute.Pointer, **options: Any) -> None:
    """One cell of four words."""
    atom = cute.make_copy_atom(operation, source.dtype, num_bits_per_copy=128)
    cute.copy(atom, cute.make_tensor(source, 4), cute.make_tensor(target, 4), **options)
