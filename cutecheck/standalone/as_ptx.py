"""Run an earlier card's code. The DSL embeds a cubin, which only that card loads; any later one loads PTX."""

import ctypes
import tempfile
from typing import Any

import cutlass.cute as cute
from cutlass._mlir import ir


def embed_ptx(compiled: Any, ptx: str) -> None:
    """Put the PTX where the cubin is, so that the DSL's own host code hands it to the driver."""
    # Before 4.9 an export needs the runtime's symbols, which only a compile for this very card loads.
    for library in cute.runtime.find_runtime_libraries(enable_tvm_ffi=False):
        ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
    module, text = compiled.ir_module, ptx.rstrip("\0") + "\0"
    variables = [op for op in module.body.operations if op.operation.name == "llvm.mlir.global"]
    (binary,) = [op for op in variables if op.attributes["sym_name"].value.endswith("kernels_binary")]
    with module.context:
        binary.attributes["value"] = ir.StringAttr.get(text)
        array = ir.Type.parse(f"!llvm.array<{len(text.encode())} x i8>")
        binary.attributes["global_type"] = ir.TypeAttr.get(array)


def loaded_as_ptx(compiled: Any, ptx: str) -> Any:
    """The DSL launches nothing that it compiled for another card, but it does load an exported object."""
    embed_ptx(compiled, ptx)
    with tempfile.NamedTemporaryFile(suffix=".o") as file:
        file.write(compiled.dump_to_object("as_ptx"))
        file.flush()
        return cute.runtime.load_module(file.name)["as_ptx"]
