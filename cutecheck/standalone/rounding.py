"""How the PTX rounds: the instructions that must be there, and the modifiers that no other may have."""

import re
from collections import Counter

from cutecheck.standalone.ptx import statements

INEXACT_MODIFIERS = r"\.(rz|rm|rp|rna|rs|ftz|sat|relu|approx|full)\."


def rounding_fault(ptx: str, required: dict[str, int], forbidden: dict[str, str]) -> str:
    """What is wrong, or nothing. Both are keyed by patterns: for the least count, and for the harm done."""
    opcodes = Counter(opcode for opcode, _ in statements(ptx))
    faults = []
    for pattern, least in required.items():
        if (count := sum(n for opcode, n in opcodes.items() if re.fullmatch(pattern, opcode))) < least:
            faults.append(f"has {count} of {least} x {pattern}")
    for opcode in opcodes:
        if not any(re.fullmatch(pattern, opcode) for pattern in required):
            harms = {INEXACT_MODIFIERS: "nobody asked for", **forbidden}
            faults += [f"has {opcode}, which {harm}" for x, harm in harms.items() if re.search(x, opcode)]
    if not any(opcode.startswith("st.global") for opcode in opcodes):
        faults.append("stores nothing")
    on_floats = [opcode for opcode in opcodes if re.match(r"(?!ld|st|mov).*(f\d\d|e\dm\d)", opcode)]
    return (
        f"the PTX {', and '.join(faults)}; on floats it has {', '.join(on_floats) or 'nothing'}"
        if faults
        else ""
    )
