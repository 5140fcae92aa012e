"""Tripwires on a tensor's element type.

A view that has lost its type does no harm if it is only copied, or if its elements are converted back. So
they follow it until an element is widened with its sign.
"""

from cutecheck.run.listener.tripwires.reading import (
    Marks,
    identity_of,
    is_in_a_kernel,
    is_unsigned,
    maker_of,
    type_text,
)
from cutecheck.run.listener.tripwires.watching import ARITH, TENSORS, Call, Wires

WIRES = Wires()
TENSOR = "cutlass.cute.tensor:_Tensor"
READS = (f"{TENSOR}.__getitem__", f"{TENSOR}.load")
VIEWS = ("domain_offset", "composition", "flatten", "append_ones", "prepend_ones", "ThrCopy.partition_S")
WIDENINGS = (f"{ARITH}.int_to_int", f"{ARITH}.itofp")
HARM = "an element has its top bit set"
from_unsigned_pointer, from_unsigned_tensor, stored_as_vector = Marks(), Marks(), Marks()


def _follow_reads(entry: str, marks: Marks) -> None:
    elements = Marks(key=identity_of)

    @WIRES.on(entry, *READS)
    def note_read(call: Call) -> None:
        if marks.of(call.args[0]):
            is_slice = type(call.result) is type(call.args[0])
            (marks if is_slice else elements).put(call.result, "memref" in type_text(call.args[0]))

    @WIRES.on(entry, *WIDENINGS, harm=HARM, through=TENSORS)
    def widened_with_sign(call: Call) -> bool:
        is_marked = elements.of(call.args[0])
        return bool(is_marked) and maker_of(call.result) in ("arith.extsi", "arith.sitofp")


_follow_reads("pointer_forgets_unsigned", from_unsigned_pointer)
_follow_reads("view_loses_element_type", from_unsigned_tensor)


@WIRES.on("pointer_forgets_unsigned", "cutlass.cute:recast_ptr", "cutlass.cute:make_ptr")
def _note_unsigned_pointer(call: Call) -> None:
    from_unsigned_pointer.put(call.result, is_unsigned(call.named["dtype"]))


@WIRES.on("pointer_forgets_unsigned", "cutlass.cute:make_tensor")
def _note_its_tensor(call: Call) -> None:
    from_unsigned_pointer.put(call.result, from_unsigned_pointer.of(call.args[0]))


@WIRES.on("view_loses_element_type", *(f"cutlass.cute:{name}" for name in VIEWS))
def _note_view(call: Call) -> None:
    for tensor in call.args[:2]:
        if type_text(tensor).startswith("!cute.memref<i"):
            from_unsigned_tensor.put(
                call.result, is_unsigned(tensor.element_type) or from_unsigned_tensor.of(tensor)
            )


@WIRES.on("boolean_vector_stored_as_all_ones", f"{TENSOR}.store")
def _note_stored_booleans(call: Call) -> None:
    tensor = call.args[0]
    stored_as_vector.put(tensor, tensor.element_type.__name__ == "Boolean" and "rmem" in type_text(tensor))


@WIRES.on(
    "boolean_vector_stored_as_all_ones",
    "cutlass.cute:recast_tensor",
    "cutlass.cute:autovec_copy",
    harm="a True must be the byte 1",
)
def _their_bytes_are_taken(call: Call) -> bool:
    return bool(stored_as_vector.of(call.args[0])) and "rmem" not in type_text(call.args[1])


@WIRES.on("boolean_size_counts_bits", "cutlass.cute:size_in_bytes")
def _size_of_booleans(call: Call) -> bool:
    return getattr(call.args[0], "__name__", "") == "Boolean" and call.args[1] is not None


@WIRES.on("printf_float_tensor_garbled", "cutlass.cute:printf")
def _floats_printed_by_the_host(call: Call) -> bool:
    if not any(type_text(value).startswith(("!cute.memref<f32", "!cute.memref<f16")) for value in call.args):
        return False
    return not is_in_a_kernel()
