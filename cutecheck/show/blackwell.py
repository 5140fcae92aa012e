"""Blackwell's instructions and descriptors, as people paste them."""

import re
from collections.abc import Collection

from cutecheck.base.errors import UnableError
from cutecheck.oracle.byte_matrices import BYTE_SHAPES, byte_matrix_map, byte_matrix_opcode
from cutecheck.oracle.families.scaled_warp import ScaledForm
from cutecheck.oracle.families.tcgen05 import KINDS
from cutecheck.oracle.tensor_memory import (
    ACCESS_SHAPES,
    COPY_SHAPES,
    MOST_REGISTERS,
    REPEATS,
    access_map,
    access_registers,
)
from cutecheck.show.charts import AXES, Chart, Fragments, Sheet
from cutecheck.show.descriptors import instruction_sheet, options_sheet, shared_memory_sheet

TCGEN05 = re.compile(r"(?<![\w.])tcgen05\.(\w+)[\w.:]*")
BYTE_MATRIX = re.compile(r"(?<![\w.])(ld|st)matrix[\w.:]*\.(m8n16|m16n16|m16n8)\b[\w.:]*")
SCALED_MMA = re.compile(r"(?<![\w.])mma\.sync[\w.:]*\.block_scale[\w.:]*")
NUMBER = r"(-?(?:0x[\da-f]{1,40}|\d{7,40}))u?l{0,2}\b"  # no descriptor has fewer digits
# A number, perhaps after a kind or in the `mov` that makes it.
DESCRIPTOR = re.compile(rf"\s*(?:\.?kind::\w+\s+)?(?:mov\.\w+\s+\S+,\s*)?{NUMBER};?\s*")


def blackwell_chart(typed: str) -> Chart | Sheet | None:
    """None if it is something else."""
    text = typed.lower()
    if found := TCGEN05.search(text):
        if found[1] == "mma":
            return _mma(found[0], text)
        if found[1] in ("ld", "st"):
            return _access(found[0], found[1])
        if found[1] == "cp":
            return _copy(found[0])
        raise UnableError(f"{found[0]}: of tcgen05, only mma, ld, st and cp move data that can be shown")
    if found := BYTE_MATRIX.search(text):
        return _byte_matrix(found[0], found[1], found[2])
    if found := SCALED_MMA.search(text):
        return _scaled_mma(found[0])
    return _mma("", text) if DESCRIPTOR.fullmatch(text) else None


def _qualifier(opcode: str, what: str, pattern: str, allowed: Collection[str]) -> str:
    found = re.findall(pattern, opcode)
    if len(found) != 1 or found[0] not in allowed:
        raise UnableError(f"{opcode.strip()[:120]}: {what} must be one of {', '.join(allowed)}")
    return found[0]


def _mma(opcode: str, text: str) -> Sheet:
    if ".ws" in opcode:
        raise UnableError(f"{opcode}: PTX has the .ws forms, but cutecheck has no table of them")
    number = re.search(rf"(?<![\w%]){NUMBER}", text)
    kind = (
        _qualifier(opcode or text, "its .kind::", r"kind::(\w+)", KINDS)
        if "kind::" in text or not number
        else None
    )
    ctas = (
        int(_qualifier(opcode, "its .cta_group::", r"cta_group::(\w+)", ["1", "2"]))
        if "cta_group" in opcode
        else None
    )
    if not number:
        return options_sheet(opcode, str(kind), ctas or 1, sparse=".sp" in opcode)
    value = int(number[1], 16 if "x" in number[1] else 10)  # PTX prints them signed
    if -(2**31) <= value < 2**32:
        return instruction_sheet(value % 2**32, kind, ctas)
    if -(2**63) <= value < 2**64:
        return shared_memory_sheet(value % 2**64)
    raise UnableError(f"{number[1]} has more than a descriptor's 64 bits")


def _access(opcode: str, direction: str) -> Chart:
    shape = _qualifier(opcode, "its shape", r"\.(\d+x\w+)", ACCESS_SHAPES)
    repeats = [f"x{x}" for x in REPEATS if access_registers(shape, x) <= MOST_REGISTERS]
    repeat = int(_qualifier(opcode, f"the repeat of {shape}", r"\.(x\d+)", repeats)[1:])
    where, bits, packing = access_map(shape, repeat), 32, ""
    notes = ["A row is a lane of tensor memory, and both it and the column count from the address."]
    if shape == "16x32bx2":
        notes.append("The second half is drawn just after the first; the last operand says where it starts.")
    if "pack" in opcode:  # a register holds the low halves of two columns
        where, bits = where.repeat(2, axis=1) * (1, 2), 16
        where[:, 1::2, 1] += 1
        packing = ".pack::16b" if direction == "ld" else ".unpack::16b"
    if is_reduction := ".red" in opcode:
        notes.append("With .red, one more register has the least or the greatest of a thread's own.")
    title = f"tcgen05.{direction}.sync.aligned.{shape}.x{repeat}{packing}.b32"
    registers = Fragments("registers", "lanes x columns", f"b{bits}", bits, where)
    return Chart(title, "sm_103f" if is_reduction else "sm_100f", [registers], notes)


def _copy(opcode: str) -> Sheet:
    if ".4x256b" in opcode:
        raise UnableError(f"{opcode}: PTX has this form, but cutecheck has no map of it")
    shape = _qualifier(opcode, "its shape", r"\.(\d+x\d+b(?:\.warp[\w:]+)?)", COPY_SHAPES)
    columns, quarters = COPY_SHAPES[shape]
    fields = {
        f"lanes {32 * i} to {32 * i + 31}": f"rows {32 * x} to {32 * x + 31}" for i, x in enumerate(quarters)
    }
    note = f"A row is {4 * columns} bytes of shared memory, and fills {columns} columns of its lane."
    return Sheet(f"tcgen05.cp.{shape} (needs sm_100f)", fields, [note])


def _byte_matrix(opcode: str, direction: str, shape: str) -> Chart:
    own_direction, transposes, rows, counts = BYTE_SHAPES[shape]
    if direction != own_direction or transposes != (".trans" in opcode):
        raise UnableError(
            f"{opcode}: .{shape} is for {own_direction}matrix {'with' if transposes else 'without'} .trans"
        )
    count = int(_qualifier(opcode, "its count", r"\.(x\d+)", [f"x{x}" for x in counts])[1:])
    sources = {"b8": None, "b8x16.b4x16_p64": 4, "b8x16.b6x16_p32": 6}
    allowed = {"m8n16": list(sources)[1:], "m16n16": list(sources), "m16n8": ["b8"]}[shape]
    bits = sources[_qualifier(opcode, "its type", r"\.(b\d[\w.]*)$", allowed)]
    note = f"Matrix j is the {rows} rows from {rows}j. Lane n gives the address of row n."
    registers = Fragments("registers", "as in shared memory", "b8", 8, byte_matrix_map(shape, count))
    return Chart(byte_matrix_opcode(shape, count, bits), "sm_100f or sm_120f", [registers], [note])


def _scaled_mma(opcode: str) -> Chart:
    kind = _qualifier(opcode, "its .kind::", r"kind::(\w+)", [x for x in KINDS if KINDS[x].scales])
    rules = KINDS[kind]
    forms = [
        ScaledForm(kind, a, b, *scale) for a in rules.inputs for b in rules.inputs for scale in rules.scales
    ]

    def is_asked(form: ScaledForm) -> bool:
        """Only mxf4nvf4 must say how many scale factors a row has."""
        words = {word for word in form.opcode.split(".") if kind == "mxf4nvf4" or "scale_vec" not in word}
        asked, known = set(opcode.split(".")), set(form.opcode.lower().split("."))
        return {word.lower() for word in words} <= asked <= known and f".{form.a}.{form.b}." in opcode

    if not (form := next(filter(is_asked, forms), None)):
        raise UnableError(
            f"{opcode}: its shape or types are not those of kind::{kind}, such as {forms[0].opcode}"
        )
    types = {"A": (form.a, rules.bits), "B": (form.b, rules.bits), "C": ("f32", 32)}
    operands = [Fragments(name, AXES[name], *types[name], form.fragment_map(name)) for name in types]
    notes = ["D is laid out as C.", f"Each {form.block} inputs along K share a scale factor."]
    return Chart(form.opcode, "sm_120f", operands, notes)
