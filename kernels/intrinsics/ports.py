"""How a call's values enter and leave a kernel. A port is a line of assembly, named by its comment.

So the compiler knows nothing of an input, and a reader of the PTX knows which register holds what.
"""

from typing import Any

import cutlass

from kernels.compat.assembly import assembly, same_bits
from kernels.compat.common import element_type

REGISTERS = {16: "h", 32: "r", 64: "l"}
COPY_CELL = "{{ .reg .b64 u, v; ld.{}.v2.b64 {{u, v}}, [$0]; st.{}.v2.b64 [$1], {{u, v}}; }}"


def port_type(name: str) -> Any:
    return cutlass.Boolean if name == "pred" else element_type(name)


def aside(text: str, constraints: str = "", *operands: Any) -> None:
    """Code that is no part of any call, and that no access to memory may cross."""
    assembly(f"{text} // aside", ",".join(filter(None, [constraints, "~{memory}"])), operands)


def mark(text: str) -> None:
    assembly(f"// {text}", "~{memory}")


def read_port(name: str, dtype: Any, address: Any, offset: int) -> Any:
    place, comment = f"[$1+{offset}]", f"// port {name} $0"
    if dtype is cutlass.Boolean:
        text = f"{{ .reg .b32 u; ld.global.b32 u, {place}; setp.ne.b32 $0, u, 0; }} {comment}"
        return assembly(text, "=b,l", [address], dtype)
    width = max(dtype.width, 16)
    text = f"ld.global.u{dtype.width} $0, {place}; {comment}"
    word = assembly(text, f"={REGISTERS[width]},l", [address], element_type(f"u{width}"))
    return dtype(word) if dtype.is_integer else same_bits(word, dtype)


def write_port(name: str, value: Any, address: Any, offset: int) -> None:
    place, comment = f"[$1+{offset}]", f"// result {name} $0"
    if isinstance(value, cutlass.Boolean):
        text = f"{{ .reg .b32 u; selp.b32 u, 1, 0, $0; st.global.b8 {place}, u; }} {comment}"
        assembly(text, "b,l", [value, address])
        return
    width = max(value.width, 16)
    word = same_bits(value, element_type(f"u{value.width}")).to(element_type(f"u{width}"))
    assembly(f"st.global.b{value.width} {place}, $0; {comment}", f"{REGISTERS[width]},l", [word, address])


def address_port(name: str, address: Any) -> Any:
    register = REGISTERS[address.width]
    text = f"mov.b{address.width} $0, $1; // port {name} $0"
    return assembly(text, f"={register},{register}", [address], type(address))


def copy_cell_to_shared(address: Any, shared: Any) -> None:
    aside(COPY_CELL.format("global", "shared"), "l,r", address, shared)


def copy_cell_from_shared(shared: Any, address: Any) -> None:
    aside(COPY_CELL.format("shared", "global"), "r,l", shared, address)
