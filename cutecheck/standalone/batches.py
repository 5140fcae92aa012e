"""The instructions of each variant in a batch's PTX, with every operand worked out as a constant."""

import re
from typing import Any

from cutecheck.standalone.descriptors import SHARED_MEMORY_FIELDS, decoded, instruction_fields
from cutecheck.standalone.ptx import statements
from cutecheck.standalone.thread_zero import ThreadZero, width_of
from cutecheck.standalone.words import regrouped

BATCH_WATCHES = r"tcgen05\.|mma\.|(ld|st)matrix"
WRITES_REGISTERS = r"tcgen05\.ld|mma\.|ldmatrix"


def result_word(index: int) -> int:
    """What stands for a variant's results, in order. Among the first 64, no two bytes are alike."""
    return (0xC0804000 + 0x01010101 * index) % 2**32


def issued_by_variant(ptx: str) -> list[list[dict[str, Any]]]:
    """For each variant, the fields of its instructions, and then any words that it stores."""
    thread = ThreadZero(["words"])
    variants, issued, results, elected = [], list[Any](), 0, False
    for opcode, operands in statements(ptx):
        names = [re.findall(r"[^][{},\s]+", operand) for operand in operands]
        groups = [[thread.value_of(name) for name in group] for group in names]
        if re.match(BATCH_WATCHES, opcode):
            outputs = (2 if ".red." in opcode else 1) if re.match(WRITES_REGISTERS, opcode) else 0
            written = [name for group in names[:outputs] for name in group]
            thread.registers.update((name, result_word(results + i)) for i, name in enumerate(written))
            results += len(written)
            fields = fields_of(opcode, operands, groups[outputs:])
            issued.append(fields | {"results": len(written), "elected": elected})
        elif opcode.startswith("st.global"):
            bits = width_of(opcode) * len(groups[1])
            thread.stored.update(enumerate(regrouped(groups[1], bits, bits // 32), (groups[0][0] or 0) // 4))
        elif opcode.startswith("bar."):
            stored = [thread.stored.get(at) for at in range(max(thread.stored, default=-1) + 1)]
            variants.append([*issued, {"stored": stored}] if stored else issued)
            issued, results, elected, thread.stored = [], 0, False, {}
        elif opcode.startswith("elect."):
            elected = True
        elif opcode.startswith("setp.ne"):
            thread.registers[names[0][0]] = None if None in groups[1] else groups[1] != groups[2]
        elif inputs := [value for group in groups[1:] for value in group]:
            thread.registers.update(
                zip(names[0], thread.results_of(opcode, inputs, len(names[0])), strict=True)
            )
    return variants


def fields_of(opcode: str, operands: list[str], inputs: list[list[Any]]) -> dict[str, Any]:
    if any(None in group for group in inputs):
        return {"opcode": opcode, "inputs": "not all constants"}
    if opcode.startswith("tcgen05.mma"):
        return mma_fields(opcode, operands[1].startswith("["), inputs)
    if opcode.startswith("tcgen05.cp"):
        return {"opcode": opcode, "address": inputs[0][0], **descriptor_fields("source", inputs[1][0])}
    if "matrix" in opcode and ".shared" not in opcode:  # older releases leave it out
        opcode = opcode.replace(".b", ".shared.b", 1)
    return {"opcode": opcode, "inputs": inputs}


def mma_fields(opcode: str, a_in_tensor_memory: bool, inputs: list[list[int]]) -> dict[str, Any]:
    kind = re.findall(r"kind::(\w+)", opcode)[0]
    # These are the same instruction.
    opcode = opcode.replace(".collector::a::discard", "").replace("scale_vec::4X", "block16")
    opcode = re.sub("scale_vec::[12]X", "block32", opcode)
    opcode = opcode.replace("mxf4nvf4.block_scale.block32", "mxf4.block_scale.block32")
    (d,), (a,), (b,), *rest = inputs
    fields: dict[str, Any] = {"opcode": opcode, "D address": d}
    fields |= {"A address": a} if a_in_tensor_memory else descriptor_fields("A", a)
    fields |= descriptor_fields("B", b)
    if ".sp." in opcode:
        fields["metadata address"] = rest.pop(0)[0]
    fields |= decoded(rest.pop(0)[0], instruction_fields(kind))
    if "block_scale" in opcode:
        # As in C++, the top two bits repeat the scale factor's id.
        fields |= {f"{operand} scale address": rest.pop(0)[0] % 2**30 for operand in "AB"}
    else:
        fields["disabled lanes"] = rest.pop(0) if len(rest[0]) > 1 else [0] * (4 if "::1" in opcode else 8)
    return fields | {"accumulate": int(bool(rest[0][0])), "scale of D": rest[1][0] if rest[1:] else 0}


def descriptor_fields(operand: str, bits: int) -> dict[str, Any]:
    return {f"{operand} {name}": value for name, value in decoded(bits, SHARED_MEMORY_FIELDS).items()}


def issued_fault(issued: list[dict[str, Any]], right: list[dict[str, Any]]) -> str:
    """What is wrong, or nothing. A field that `right` leaves out may hold anything."""
    if len(issued) != len(right):
        got, wanted = (
            ", ".join(x.get("opcode", "a store" if x else "one instruction") for x in some)
            for some in (issued, right)
        )
        return f"the PTX has {got or 'nothing'}; right is {wanted}"
    for number, (fields, expected) in enumerate(zip(issued, right, strict=True), 1):
        wrong = [name for name, value in expected.items() if fields.get(name) != value]
        if faults := [f"{name} is {fields.get(name)}; right is {expected[name]}" for name in wrong]:
            return f"instruction {number}: " * (len(right) > 1) + ". ".join(faults)
    return ""


def lacking_fault(ptx: str, starts: list[str]) -> str:
    """Nothing if some opcode begins with each."""
    opcodes = {opcode for opcode, _ in statements(ptx)}
    lacking = [start for start in starts if not any(opcode.startswith(start) for opcode in opcodes)]
    return f"the PTX lacks {', '.join(lacking)}" if lacking else ""
