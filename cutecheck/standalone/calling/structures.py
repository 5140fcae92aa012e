"""What a function receives of arguments that hold several values."""

import dataclasses
import functools
from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import cutlass_dsl
from cutlass.base_dsl.runtime.jit_arg_adapters import JitArgAdapterRegistry
from cutlass.base_dsl.typing import get_c_pointers, get_mlir_types

from cutecheck.standalone.calling.routes import Slots, fill_slots, routed


class NamedTriple(NamedTuple):
    z: cutlass.Int8
    y: cutlass.Int64
    x: cutlass.Int32


@dataclasses.dataclass(frozen=True)
class FrozenTriple:
    z: cutlass.Int8
    y: cutlass.Int64
    x: cutlass.Int32


class OwnTriple:
    """It passes itself, by the DSL's protocols."""

    def __init__(self, *values: Any) -> None:
        self.values = values

    def __c_pointers__(self) -> list[Any]:
        return [pointer for value in self.values for pointer in get_c_pointers(value)]

    def __get_mlir_types__(self) -> list[Any]:
        return [kind for value in self.values for kind in get_mlir_types(value)]

    def __extract_mlir_values__(self) -> list[Any]:
        return list(cutlass_dsl.extract_mlir_values(self.values))

    def __new_from_mlir_values__(self, values: list[Any]) -> "OwnTriple":
        return OwnTriple(*cutlass_dsl.new_from_mlir_values(self.values, values))


class ForeignTriple:
    """It knows nothing of the DSL, and an adapter passes it."""

    def __init__(self, *values: Any) -> None:
        self.held = values


@functools.cache
def register_foreign_triple() -> None:
    JitArgAdapterRegistry.register_jit_arg_adapter(ForeignTriple)(lambda x: OwnTriple(*x.held))


STRUCTURES: dict[str, Any] = {  # how to make each from three values, and how to get those back
    "tuple": (lambda *values: values, list),
    "list": (lambda *values: list(values), list),
    "nested": (lambda a, b, c: ((a,), (b, (c,))), lambda x: [x[0][0], x[1][0], x[1][1][0]]),
    "with-none": (lambda a, b, c: (None, a, b, None, c), lambda x: [y for y in x if y is not None]),
    "namedtuple": (NamedTriple, lambda x: [x.z, x.y, x.x]),
    "dataclass": (FrozenTriple, lambda x: [x.z, x.y, x.x]),
    "protocol": (OwnTriple, lambda x: x.values),
    "adapter": (ForeignTriple, lambda x: x.values),
}


def structure_received(route: str, kind: str, values: tuple[int, int, int], after: int) -> list[int]:
    """The three values, then the argument that follows them. It is compiled with others."""
    register_foreign_triple()
    make, take_apart = STRUCTURES[kind]

    def typed(a: int, b: int, c: int) -> Any:
        return make(cutlass.Int8(a), cutlass.Int64(b), cutlass.Int32(c))

    @cute.jit
    def take_structure(slots: cute.Pointer, structure, after: cutlass.Int32) -> None:  # type: ignore[no-untyped-def]  # noqa: ANN001
        fill_slots(slots, [*take_apart(structure), after])

    slots = Slots()
    routed(route, take_structure, slots.pointer, typed(1, 2, 3), 4)(slots.pointer, typed(*values), after)
    return slots.written()
