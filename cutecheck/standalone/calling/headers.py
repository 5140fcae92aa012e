"""Call an exported function as a C program would: with the types that its header declares, and no others."""

import ctypes
import re
import tempfile
from pathlib import Path
from typing import Any

import cutlass
import cutlass.cute as cute

from cutecheck.standalone.calling.arguments import take_scalars
from cutecheck.standalone.calling.routes import Slots
from cutecheck.standalone.calling.views import VIEW_START, described_tensor, take_tensor, tensor_report


class CArgument:
    """The DSL passes its address on as it is."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __c_pointers__(self) -> list[int]:
        return [ctypes.addressof(self.value)]


def declared_tensor(header: str, extents: list[int], strides: list[int]) -> CArgument:
    members = re.findall(r"(?s)typedef struct \{([^}]*)\} \w+_Tensor_", header)[0]
    fields: list[Any] = [("data", ctypes.c_void_p)]
    values: dict[str, Any] = {"data": VIEW_START}
    for kind, name, count in re.findall(r"(\w+)_t (\w+)\[(\d+)\];", members):
        fields.append((name, getattr(ctypes, f"c_{kind}") * int(count)))
        values[name] = tuple(extents if "shape" in name else strides)
    fields.append(("beyond", ctypes.c_int64 * 4))  # zeros, for a function that reads more than is declared
    return CArgument(type("Declared", (ctypes.Structure,), {"_fields_": fields})(**values))


def received_from_c(example: dict[str, Any], extents: list[int], strides: list[int]) -> list[int]:
    """The start, extents and strides that the function sees, given those that come at run time."""
    slots = Slots()
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(take_tensor, slots.pointer, described_tensor(**example)).export_to_c(
            folder, "seen", "seen"
        )
        tensor = declared_tensor(Path(folder, "seen.h").read_text(), extents, strides)
        cute.runtime.load_module(f"{folder}/seen.o")["seen"](slots.pointer, tensor)
    return list(tensor_report(slots)[1])


def declared_scalars(types: list[str]) -> list[str]:
    """The C type of each scalar, in the order in which the header's wrapper passes them on."""
    examples = Slots().pointer, *(getattr(cutlass, name)(1) for name in types)
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(take_scalars, *examples).export_to_c(folder, "scalars", "scalars")
        header = Path(folder, "scalars.h").read_text()
    ((parameters, passed),) = re.findall(r"(?s)_wrapper\((.*?)\).*?args\[\d+\] = \{(.*?)\}", header)
    declared = {name: kind for kind, name in re.findall(r"(\w+) (\w+)", parameters)}
    return [declared[name] for name in re.findall(r"&(\w+)", passed) if name in declared]
