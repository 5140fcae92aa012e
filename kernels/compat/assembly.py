"""Inline assembly and raw vectors. Every library of kernels reaches them through the DSL's private MLIR."""

import importlib
from collections.abc import Sequence
from functools import cache
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass._mlir import ir
from cutlass._mlir.dialects import llvm, vector


@cache
def primitives() -> Any:
    """The experimental twin of `cute.arch`, or None in a release from before it."""
    try:
        return importlib.import_module("cutlass.experimental.primitives")
    except (ImportError, NotImplementedError):
        return None


def assembly(text: str, constraints: str, operands: Sequence[Any] = (), result: Any = None) -> Any:
    """It stays where it is written. `result` is a type of the DSL, if it has one."""
    values = [operand.ir_value() for operand in operands]
    made = llvm.inline_asm(result and result.mlir_type, values, text, constraints, has_side_effects=True)
    return result(made) if result else None


def same_bits(value: Any, dtype: Any) -> Any:
    return dtype(llvm.bitcast(dtype.mlir_type, value.ir_value()))


def tensor_of(*scalars: Any) -> cute.TensorSSA:
    dtype = type(scalars[0])
    whole = ir.VectorType.get([len(scalars)], dtype.mlir_type)
    return cute.TensorSSA(vector.from_elements(whole, [x.ir_value() for x in scalars]), len(scalars), dtype)


def vector_in(word: Any, dtype: Any) -> Any:
    """The bits of a scalar as a raw vector of a narrower type."""
    return llvm.bitcast(ir.VectorType.get([word.width // dtype.width], dtype.mlir_type), word.ir_value())


def word_of(raw: Any) -> Any:
    """The bits of a raw vector as one unsigned integer."""
    whole = ir.VectorType(raw.type)
    dtype = getattr(cutlass, f"Uint{whole.shape[0] * whole.element_type.width}")
    return dtype(llvm.bitcast(dtype.mlir_type, raw))


def scalars_in(value: Any) -> list[Any]:
    """Those of a scalar, a TensorSSA, a raw value or vector, or a tuple of these."""
    if value is None or isinstance(value, ir.OpView):  # some wrappers return their operation in place of None
        return []
    if isinstance(value, tuple | list):
        return [scalar for item in value for scalar in scalars_in(item)]
    if isinstance(value, cute.TensorSSA):
        return [value[index] for index in range(cute.size(value.shape))]
    if not isinstance(value, ir.Value):
        return [value]
    if not isinstance(value.type, ir.VectorType):
        return [cutlass.Numeric.from_mlir_type(value.type)(value)]
    return scalars_in([vector.extract(value, [], [index]) for index in range(value.type.shape[0])])
