"""The fields of `tcgen05`'s instruction descriptor and shared-memory descriptor, by the PTX manual."""

from typing import Any

# A field is its lowest bit, its width, and either what one unit of it counts or the names of its values.
SHARED_MEMORY_FIELDS = {
    "start": (0, 14, 16),
    "LBO": (16, 14, 16),
    "SBO": (32, 14, 16),
    "version": (46, 3, 1),
    "base offset": (49, 3, 1),
    "LBO mode": (52, 1, {0: "offset", 1: "address"}),
    "swizzle": (61, 3, {0: "none", 1: "128B_32B", 2: "128B", 4: "64B", 6: "32B"}),
}
INPUT_CODES = {
    "f16": {0: "f16", 1: "bf16"},
    "tf32": {2: "tf32"},
    "i8": {0: "u8", 1: "s8"},
    **dict.fromkeys(["f8f6f4", "mxf8f6f4"], {0: "e4m3", 1: "e5m2", 3: "e2m3", 4: "e3m2", 5: "e2m1"}),  # noqa: RUF024
    "mxf4": {1: "e2m1"},
    "mxf4nvf4": {1: "e2m1"},
}


def instruction_fields(kind: str) -> dict[str, Any]:
    majors = {0: "k", 1: "mn"}
    fields = {
        "sparse": (2, 1, 1),
        "A type": (7, 3, INPUT_CODES[kind]),
        "B type": (10, 3, INPUT_CODES[kind]),
        "negate A": (13, 1, 1),
        "negate B": (14, 1, 1),
        "A major": (15, 1, majors),
        "B major": (16, 1, majors),
        "N": (17, 6, 8),
    }
    if kind.startswith("mx"):
        fields["B scale id"] = (4, 2, 1)
        fields["scale type"] = (23, 1, {0: "ue4m3", 1: "ue8m0"})
        fields["M"] = (27, 2, 128)
        fields["A scale id"] = (29, 2, 1)
    else:
        fields["sparsity selector"] = (0, 2, 1)
        fields["saturate"] = (3, 1, 1)
        fields["D type"] = (4, 2, {0: "f16", 1: "f32", 2: "s32"})
        fields["M"] = (24, 5, 16)
        fields["shift"] = (30, 2, {0: 0, 1: 8, 2: 16, 3: 32})
    if kind.startswith("mxf4"):
        fields["K is 96"] = (31, 1, 1)
    return fields


def decoded(bits: int, fields: dict[str, Any]) -> dict[str, Any]:
    """Each field's value, and the bits that are set though they belong to none.

    >>> decoded(0x08100490, instruction_fields("f16"))["A type"]
    'bf16'
    """
    values = {}
    for name, (lowest, width, meaning) in fields.items():
        code = bits >> lowest & (1 << width) - 1
        values[name] = code * meaning if isinstance(meaning, int) else meaning.get(code, f"invalid ({code})")
        bits ^= code << lowest
    return values | {"reserved bits": [bit for bit in range(64) if bits >> bit & 1]}
