"""Tripwires on conversions and operators."""

import math
import operator
import re
import struct
from typing import Any

from cutecheck.run.listener.tripwires.reading import (
    constant_text,
    is_in_a_kernel,
    is_run_time,
    is_unsigned,
    leaves,
    maker_of,
    may_have_top_bit,
    type_text,
)
from cutecheck.run.listener.tripwires.watching import ANY_HELPER, ARITH, TENSORS, TYPING, Call, Wires

WIRES = Wires()
TENSOR_SSA = "cutlass.cute:TensorSSA"
TOP_BIT = "a value has its top bit set"
NEGATIVE_SOURCES = {"arith.subi", "arith.fptosi", "cute.memref.load", "llvm.load"}
KEEP_SIGN = {"arith.addi", "arith.muli", "arith.extsi", "arith.minsi", "arith.floordivsi", "arith.divsi"}


def _element(value: Any) -> str:
    """Such as f32, of a scalar or a vector."""
    return re.sub(r"^vector<(?:\d+x)+|>$", "", type_text(value))


def _is_narrow_float(element: str) -> bool:
    return bool(re.match(r"f[468]E", element))


def _shows_a_sign(value: Any, depth: int = 6) -> bool:
    """Thread indices and extents are signed too, so it takes a sign of its own to warn."""
    maker = maker_of(value)
    if maker in NEGATIVE_SOURCES or "-" in constant_text(value):
        return True
    operands = value.owner.operands if depth and maker in KEEP_SIGN else ()
    return any(_shows_a_sign(operand, depth - 1) for operand in operands)


@WIRES.on("signed_to_unsigned_zero_extends", f"{ARITH}.int_to_int", harm="it is negative", through=TENSORS)
def _widened_to_unsigned(call: Call) -> bool:
    source, dtype = call.args[:2]
    if not is_unsigned(dtype) or source.signed is False:
        return False
    return 1 < int(_element(source)[1:]) < dtype.width and _shows_a_sign(source)


@WIRES.on("int16_negation_does_not_wrap", f"{ARITH}.int_to_int", harm="the Int16 is -32768")
def _negated_then_widened(call: Call) -> bool:
    source, dtype = call.args[:2]
    if _element(source) != "i16" or source.signed is False or dtype.width <= 16:
        return False
    minuend = source.owner.operands[0] if maker_of(source) == "arith.subi" else None
    is_negation = minuend is not None and constant_text(minuend).startswith("0 ")
    return (is_negation or maker_of(source) == "math.absi") and is_in_a_kernel()


@WIRES.on("abs_of_unsigned_negates", f"{TYPING}:Numeric.__abs__?", harm=TOP_BIT)
def _abs_of_unsigned(call: Call) -> bool:
    return is_unsigned(type(number := call.args[0])) and is_run_time(number) and may_have_top_bit(number)


@WIRES.on("min_max_of_unsigned_constant_signed", f"{ARITH}._min", f"{ARITH}._max", harm=TOP_BIT)
def _constant_before_unsigned(call: Call) -> bool:
    first, second = call.args[:2]
    return isinstance(first, int) and getattr(second, "signed", None) is False and _element(second) != "i1"


@WIRES.on(
    "unsigned_argument_taken_as_signed",
    "cutlass.base_dsl.dsl:BaseDSL.generate_execution_arguments",
    harm="the argument has its top bit set",
)
def _signed_for_unsigned_parameter(call: Call) -> bool:
    signature, (values, keywords) = call.args[-1], call.result
    given = dict(zip(signature.parameters, values, strict=False)) | keywords
    pairs = [(one.annotation, type(given.get(name))) for name, one in signature.parameters.items()]
    return any(is_unsigned(asked) and got.__name__ == f"Int{asked.width}" for asked, got in pairs)


@WIRES.on("bfloat16_argument_truncated", f"{TYPING}:BFloat16.__c_pointers__", through=ANY_HELPER)
def _argument_rounds_up(call: Call) -> bool:
    if not abs(value := call.args[0].value) < 3e38:
        return False
    kept, cut_off = divmod(int.from_bytes(struct.pack(">f", value)), 1 << 16)
    return cut_off + kept % 2 > 1 << 15


@WIRES.on(
    "bfloat16_with_int16_is_float16",
    f"{TYPING}:_binary_op_type_promote",
    through=TENSORS,
    harm="a value is beyond the range of Float16",
)
def _promoted_to_neither_type(call: Call) -> bool:
    if call.result[2].__name__ != "Float16":
        return False
    names = {operand.dtype.__name__ for operand in call.args[:2]}
    return "BFloat16" in names and "Float16" not in names


@WIRES.on(
    "float64_to_narrow_float_rounds_twice",
    f"{ARITH}.cvtf",
    through=TENSORS,
    harm="a value lies just off the middle of two narrow ones",
)
def _float64_to_narrow(call: Call) -> bool:
    return _element(call.args[0]) == "f64" and _is_narrow_float(_element(call.result))


@WIRES.on(
    "integer_cast_chain_skips_rounding", f"{ARITH}.cvtf", through=TENSORS, harm="the integer is above 2**53"
)
def _wide_integer_cast_twice(call: Call) -> bool:
    source = call.args[0]
    if _element(source) != "f64" or maker_of(source) not in ("arith.sitofp", "arith.uitofp"):
        return False
    return _element(source.owner.operands[0]) == "i64" and _element(call.result) == "f32"


@WIRES.on("integer_narrow_float_cast_not_lowered", f"{ARITH}.itofp", through=TENSORS)
def _integer_to_narrow(call: Call) -> bool:
    return _is_narrow_float(_element(call.result))


@WIRES.on("zero_constants_share_sign", f"{ARITH}.const", harm="the sign of a zero matters", through=TENSORS)
def _other_zero(call: Call) -> bool:
    asked = call.args[0]
    if type(asked) is not float or asked != 0:
        return False
    made = constant_text(call.result)
    return "0.0" in made and ("-0.0" in made) != (math.copysign(1, asked) < 0)


@WIRES.on("math_fma_16_bit_rounds_twice", "cutlass.cute:math.fma", harm="the last bit matters")
def _fma_of_16_bits(call: Call) -> bool:
    return _element(getattr(call.result, "value", call.result)) in ("f16", "bf16")


@WIRES.on(
    "math_min_max_ignore_sign_of_zero",
    "cutlass._mlir_helpers.math:min",
    "cutlass._mlir_helpers.math:max",
    through=("cutlass.cute.math",),
    harm="-0.0 meets 0.0, and the sign matters",
)
def _minimum_that_keeps_nan(call: Call) -> bool:
    is_float = "f" in _element(getattr(call.result, "value", call.result))
    return bool(is_float and call.named["propagate_nan"] and not call.named["ftz"])


@WIRES.on("tensor_integer_division_mistyped", f"{TENSOR_SSA}._apply_op", through=TENSORS)
def _quotient_typed_as_integer(call: Call) -> bool:
    return call.args[1] is operator.truediv and not call.result.dtype.is_float


@WIRES.on("tensor_min_max_drops_operands", "cutlass.cutlass_dsl.cutlass:_minmax")
def _three_tensors(call: Call) -> bool:
    operands = call.args[1:]
    return len(operands) > 2 and all(type_text(one).startswith("vector") for one in operands[:2])


@WIRES.on("tensor_to_boolean_keeps_low_bit", f"{TENSOR_SSA}.to", harm="a value is neither 0 nor 1")
def _tensor_to_boolean(call: Call) -> bool:
    return call.args[1].__name__ == "Boolean" and call.args[0].dtype.__name__ != "Boolean"


@WIRES.on("uint8_vector_to_bf16_signed", f"{TENSOR_SSA}.to", harm="a value is above 127")
def _bytes_to_bfloat16(call: Call) -> bool:
    is_the_pair = (call.args[0].dtype.__name__, call.args[1].__name__) == ("Uint8", "BFloat16")
    return is_the_pair and maker_of(call.result) != "arith.truncf"  # as on the cards with no special routine


@WIRES.on("tensor_slice_index_row_major", f"{TENSOR_SSA}.__getitem__")
def _slice_at_nested_index(call: Call) -> bool:
    tensor, coordinate = call.args[:2]
    is_slice = isinstance(coordinate, tuple) and any(leaf is None for leaf in leaves(coordinate))
    return is_slice and _is_miscounted(tensor.shape, coordinate)


def _is_miscounted(shape: Any, coordinate: Any) -> bool:
    if isinstance(coordinate, tuple):
        return isinstance(shape, tuple) and any(map(_is_miscounted, shape, coordinate))
    if not isinstance(coordinate, int):
        return False
    extents = leaves(shape)
    return _digits(coordinate, extents) != _digits(coordinate, extents[::-1])[::-1]


def _digits(index: int, extents: list[int]) -> list[int]:
    return [index // math.prod(extents[:place]) % extent for place, extent in enumerate(extents)]
