"""A model of each known bug. A cell is excused only if it gives just what the model does."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cutecheck.base.targets import Capability
from cutecheck.cases.arithmetic.limits import is_before
from cutecheck.oracle.scalars.columns import Column, Language, each_element
from cutecheck.oracle.scalars.operators import Division
from cutecheck.oracle.scalars.shapes import leaves, size
from cutecheck.oracle.scalars.types import BOOLEAN, FLOAT32, INT32, INT64, TYPES, Type, UndefinedError

BFLOAT16, INT16, UINT64 = TYPES["BFloat16"], TYPES["Int16"], TYPES["Uint64"]
HOST = (0, 0)  # in the place of a target's capability

# By the name of its script in repro/: how a failure names the cause.
CAUSES = {
    "abs_of_unsigned_negates": "abs took an unsigned value as signed",
    "bfloat16_with_int16_is_float16": "BFloat16 and a 16-bit integer were promoted to Float16",
    "boolean_with_python_bool_is_int32": "a Python bool were no Boolean",
    "host_vector_to_float16_aborts": "host code could not cast pairs of Float32 to Float16",
    "int16_negation_does_not_wrap": "a negated Int16 were widened before it wrapped",
    "int8_to_bf16_sm80_rejected": "the last of an odd number of bytes took an instruction of sm_90",
    "integer_cast_chain_skips_rounding": "an integer went straight to the narrower of two floats",
    "integer_to_bfloat16_rounds_twice": "an integer were rounded to Float32 on its way to BFloat16",
    "min_max_of_unsigned_constant_signed": "min and max compared as signed after an unsigned constant",
    "pointer_forgets_unsigned": "a pointer's unsigned elements were signed",
    "power_of_unsigned_signed": "** took an unsigned exponent as signed",
    "signed_to_unsigned_zero_extends": "a signed value were widened to an unsigned type with zeros",
    "tensor_integer_division_mistyped": "/ of integer tensors kept the integer type for its floats",
    "tensor_integer_min_max_reduction_invalid": "integers were reduced with the floats' min and max",
    "tensor_invert_loses_shape": "~ left a TensorSSA without its shape",
    "tensor_min_max_drops_operands": "min and max of tensors stopped after two operands",
    "tensor_min_max_scalar_refused": "min and max took a tensor for a scalar",
    "tensor_negation_promotes": "-a were Int32(0) - a",
    "tensor_reduce_every_mode_invalid": "a profile that keeps no mode left a vector of no dimensions",
    "tensor_slice_index_row_major": "an index into a nested mode counted its last mode fastest",
    "tensor_to_boolean_keeps_low_bit": "a tensor became Boolean by its lowest bit",
    "uint64_constant_refused": "a Uint64 constant had to fit an Int64",
    "uint8_vector_to_bf16_signed": "a vector of Uint8 became BFloat16 as one of Int8",
    "zero_constants_share_sign": "0.0 and -0.0 were one constant",
}
CRASHES = {"host_vector_to_float16_aborts"}
# Where a cell comes near both, the second can undo the first.
UNDO_EACH_OTHER = {"integer_cast_chain_skips_rounding", "integer_to_bfloat16_rounds_twice"}


class RefusalError(Exception):
    """The bug refuses the whole cell. The message is a pattern for the DSL's."""


class Flawed(Language):
    """The language with the `active` bugs. It notes in `met` each bug that an expression comes near."""

    def __init__(self, division: Division, capability: Capability, active: Collection[str] = ()) -> None:
        super().__init__(division)
        self.capability, self.active, self.met = capability, active, set[str]()
        self.has_literal = False
        self.last_cast: tuple[Column, Column] | None = None  # from an integer to a float
        self.last_folded: Column | None = None  # a Float32 that the compiler skips on the way to Float16
        self.last_negation: Column | None = None  # of an Int16 in a kernel
        self.first_zeros: dict[Type, float] = {}

    def has(self, bug: str) -> bool:
        self.met.add(bug)
        return bug in self.active

    def operand(self, form: str, a: Column) -> Column:
        self.has_literal |= form == "literal"
        is_pointed_to = form == "pointed-to" and _is_unsigned(a.type)
        return _as_signed(a) if is_pointed_to and self.has("pointer_forgets_unsigned") else a

    def binary(self, symbol: str, a: Column, b: Column) -> Column:
        are_booleans = a.type is b.type is BOOLEAN and not (a.shape or b.shape)
        is_arithmetic = are_booleans and self.has_literal and symbol in ("+", "-", "*", "//", "%")
        if is_arithmetic and self.has("boolean_with_python_bool_is_int32"):
            a = self.to(a, INT32)
        return super().binary(symbol, a, b)

    def promoted(self, a: Type, b: Type) -> Type:
        names = {a.name, b.name}
        is_pair = names in ({"BFloat16", "Int16"}, {"BFloat16", "Uint16"})
        if is_pair and self.has("bfloat16_with_int16_is_float16"):
            return TYPES["Float16"]
        return super().promoted(a, b)

    def to(self, a: Column, target: Type) -> Column:
        own, is_integer = a.type, not a.type.is_float and not a.is_constant
        if self.capability == HOST and a is not self.last_folded and _casts_pairs_to_float16(a, target):
            self.refuse("host_vector_to_float16_aborts", "the process ended with SIGABRT")
        was_integer = (
            self.last_cast and self.last_cast[1] is a and target.is_float and target.width < own.width
        )
        if self.last_cast and was_integer:
            # To skip an exact cast is right, but the one that is left may have a bug.
            integer = self.last_cast[0]
            if integer.type.width <= own.precision or self.has("integer_cast_chain_skips_rounding"):
                return super().to(self.rounded_early(integer, target, self.capability < (9, 0)), target)
        result = super().to(self.misread(a, target) if is_integer else a, target)
        is_folded = target is FLOAT32 and (is_integer or own.name == "Float16")
        self.last_folded = result if is_folded else None
        self.last_cast = (a, result) if is_integer and target.is_float else None
        if (
            a.shape
            and target is BOOLEAN
            and own is not BOOLEAN
            and self.has("tensor_to_boolean_keeps_low_bit")
        ):
            # A float becomes an integer of one bit, on which the host and a GPU agree only for a fraction.
            low_bit = (lambda x: 0 if 0 < x < 1 else None) if own.is_float else (lambda x: x & 1)
            return replace(result, values=each_element(low_bit, a))
        return result

    def misread(self, a: Column, target: Type) -> Column:
        """A run-time integer, as a conversion takes it."""
        own, plain = a.type, Language()
        widens_to_unsigned = own.signed and not target.signed and target.width > own.width
        if widens_to_unsigned and self.has("signed_to_unsigned_zero_extends"):
            return plain.to(a, TYPES[f"Uint{own.width}"])
        if a is self.last_negation and target.width > 16 and self.has("int16_negation_does_not_wrap"):
            return Column(INT32, each_element(lambda x: -x if x == INT16.lowest else x, a), a.shape)
        is_odd_bytes = a.shape and own.width == 8 and size(a.shape) % 2
        if is_odd_bytes and target is BFLOAT16 and HOST < self.capability < (9, 0):
            self.refuse("int8_to_bf16_sm80_rejected", r"cvt with \.bf16\.s8")
        if a.shape and own.name == "Uint8" and target is BFLOAT16 and self.has("uint8_vector_to_bf16_signed"):
            return _as_signed(a)
        return self.rounded_early(a, target, self.capability < (9, 0) or is_before("4.6"))

    def rounded_early(self, a: Column, target: Type, lacks_the_cast: bool) -> Column:
        """sm_90 brought an instruction from an integer to BFloat16, and the DSL asks for it from 4.6."""
        is_near = lacks_the_cast and a.type.width > 16 and target is BFLOAT16
        return Language().to(a, FLOAT32) if is_near and self.has("integer_to_bfloat16_rounds_twice") else a

    def emitted(self, a: Column) -> Column:
        if a.is_constant and a.type.is_float and (zeros := [x for x in a.values.flat if x == 0]):
            first = self.first_zeros.setdefault(a.type, zeros[0])
            if repr(first) != repr(zeros[0]) and self.has("zero_constants_share_sign"):
                a = replace(a, values=each_element(lambda x: x or first, a))
        return super().emitted(a)

    def apply(self, symbol: str, a: Column, b: Column) -> Column:
        own, is_mixed = a.type, a.is_constant != b.is_constant
        if symbol == "/" and (a.shape or b.shape) and not own.is_float:
            self.refuse("tensor_integer_division_mistyped", f"a TensorSSA of {own} holds f32")
        is_run_time = not (a.is_constant and b.is_constant)
        if symbol == "**" and is_run_time and not own.signed and self.has("power_of_unsigned_signed"):
            powers = each_element(partial(_signed_power, own), self.emitted(a), self.emitted(b))
            result = Column(own, powers, a.shape or b.shape)
        else:
            result = super().apply(symbol, a, b)
        if symbol in ("min", "max") and is_mixed:
            if a.is_constant and _is_unsigned(own) and self.has("min_max_of_unsigned_constant_signed"):
                result = Language().to(super().apply(symbol, _as_signed(a), _as_signed(b)), own)
            result = self.large_refused(result, a, b)
        return self.large_refused_before_4_6_1(result, a, b)

    def logical(self, word: str, a: Column, b: Column) -> Column:
        return self.large_refused(super().logical(word, a, b), a, b)

    def select(self, condition: Column, a: Column, b: Column) -> Column:
        return self.large_refused_before_4_6_1(super().select(condition, a, b), a, b)

    def bitcast(self, a: Column, target: Type) -> Column:
        result = super().bitcast(a, target)
        return result if target is a.type else self.large_refused_before_4_6_1(result, a)

    def large_refused_before_4_6_1(self, result: Column, *operands: Column) -> Column:
        """Until then the bug was in every operation."""
        return self.large_refused(result, *operands) if is_before("4.6.1") else result

    def large_refused(self, result: Column, *operands: Column) -> Column:
        """Where a constant is a Uint64 that no Int64 holds, the result is a pattern for the error."""
        for x in operands:
            if (
                x.is_constant
                and x.type is UINT64
                and not result.is_constant
                and self.has("uint64_constant_refused")
            ):
                symptom = "bad_cast|incompatible function arguments"
                is_large = each_element(lambda number: number > INT64.largest, x).astype(bool)
                result = replace(result, values=np.where(is_large, np.array(symptom, object), result.values))
        return result

    def unary(self, symbol: str, a: Column) -> Column:
        if symbol == "~" and a.shape and not a.type.is_float:
            self.refuse("tensor_invert_loses_shape", "the result is a bare")
        if (
            symbol == "abs"
            and _is_unsigned(a.type)
            and not a.is_constant
            and self.has("abs_of_unsigned_negates")
        ):
            return Language.to(self, super().unary(symbol, _as_signed(a)), a.type)
        if symbol == "-" and a.shape and self.has("tensor_negation_promotes"):
            return self.binary("-", Column(INT32, np.zeros((len(a.values), 1), object)), a)
        if symbol == "~" and a.is_constant:  # it is never folded
            result = self.emitted(super().unary(symbol, a))
            return self.large_refused_before_4_6_1(result, a)
        result = super().unary(symbol, a)
        if symbol != "~" and a.type is INT16 and not a.is_constant and self.capability != HOST:
            self.last_negation = result
        return result

    def extreme(self, symbol: str, columns: Sequence[Column]) -> Column:
        tensors = sum(bool(column.shape) for column in columns)
        if 0 < tensors < len(columns):
            self.refuse("tensor_min_max_scalar_refused", "Unsupported DSL type: vector")
        if tensors > 2 and self.has("tensor_min_max_drops_operands"):
            columns = columns[:2]
        return super().extreme(symbol, columns)

    def index(self, a: Column, coordinate: Any) -> Column:
        is_slice = isinstance(coordinate, tuple) and None in leaves(coordinate)
        if is_slice and self.has("tensor_slice_index_row_major"):
            coordinate = _row_major(a.shape, coordinate)
        return super().index(a, coordinate)

    def reduce(self, a: Column, kind: str, start: Column, profile: Any) -> Column:
        result = super().reduce(a, kind, start, profile)
        if isinstance(profile, tuple) and not result.shape:
            self.refuse("tensor_reduce_every_mode_invalid", "destination type 'vector<\\w+>' is incompatible")
        if kind in ("MIN", "MAX") and not a.type.is_float:
            symptom = (
                "ExecutionEngine|NVVM backend compilation failed|Failed creating the llvm::Module"
                if result.shape
                else "unsupported reduction type"
            )
            self.refuse("tensor_integer_min_max_reduction_invalid", symptom)
        return result

    def refuse(self, bug: str, symptom: str) -> None:
        if self.has(bug):
            raise RefusalError(symptom)


def _is_unsigned(own: Type) -> bool:
    return not own.signed and own is not BOOLEAN


def _casts_pairs_to_float16(a: Column, target: Type) -> bool:
    """Only on the releases that abort, so that on no other a second bug of the cell excuses a crash."""
    is_pairs = bool(a.shape) and size(a.shape) % 2 == 0 and a.type in (FLOAT32, BFLOAT16)
    return is_pairs and target.name == "Float16" and is_before("4.8") and not is_before("4.7.1")


def _as_signed(a: Column) -> Column:
    return Language().to(a, TYPES[f"Int{a.type.width}"])


def _row_major(shape: Any, coordinate: Any) -> Any:
    if isinstance(coordinate, tuple):
        return tuple(map(_row_major, shape, coordinate))
    if coordinate is None:
        return None
    return np.ravel_multi_index(np.unravel_index(coordinate, leaves(shape)), leaves(shape), order="F")


def _signed_power(own: Type, x: int, y: int) -> Any:
    """With a negative exponent only 1 and -1 keep their magnitude."""
    if y <= own.largest // 2 or x in (1, own.largest):
        return own.convert(pow(x, y, 2**64))
    if x == 0:
        raise UndefinedError("it divides by zero")
    if (x, y) == (2**63 - 1, 2**63):
        raise UndefinedError("4.6.3 gives the right value, 1, where other releases give 0")
    return 0
