"""What a launch asks of CUDA, and what its kernel then sees."""

import ctypes
import functools
import re
import struct
from typing import Any

import cutlass
import cutlass.cute as cute
import cutlass.utils
from cuda.bindings.driver import CUstream
from cutlass._mlir.execution_engine import ExecutionEngine
from cutlass.cute.runtime import make_fake_stream, make_ptr

from cutecheck.standalone.calling.routes import fill_slots, routed

LAUNCH_CALL = ctypes.CFUNCTYPE(
    ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.POINTER(ctypes.c_void_p)
)
LAUNCH_ATTRIBUTES = {2: "cooperative", 4: "cluster", 6: "use_pdl"}  # by cudaLaunchAttributeID
ATTRIBUTE_BYTES = 72


@cute.kernel
def report_launch(
    slots: cute.Pointer,
    small: cutlass.Int8,
    real: cutlass.Float64,
    large: cutlass.Int64,
    allocated: cutlass.Constexpr,
) -> None:
    """The last thread of the last block reports. It passes `large` through the end of the shared memory."""
    kept = large
    is_last = cutlass.Boolean(True)
    places, extents = (
        (*cute.arch.block_idx(), *cute.arch.thread_idx()),
        (*cute.arch.grid_dim(), *cute.arch.block_dim()),
    )
    for axis in cutlass.range_constexpr(6):
        is_last &= places[axis] == extents[axis] - 1
    if cutlass.const_expr(allocated):
        allocator = getattr(cutlass, "memory", cutlass.utils).SmemAllocator()
        sWords = allocator.allocate_tensor(cutlass.Int64, cute.make_layout(allocated // 8), 8)
        if is_last:
            sWords[allocated // 8 - 1] = large
        cute.arch.sync_threads()
        kept = sWords[allocated // 8 - 1]
    if is_last:
        fill_slots(slots, [*extents, small, real * 4, kept, cute.arch.get_dyn_smem_size()])


@cute.jit
def launch_with(
    options: cutlass.Constexpr,
    slots: cute.Pointer,
    blocks: cutlass.Int32,
    large: cutlass.Int64,
    stream: CUstream,
) -> None:
    """`blocks` stands in for each None in the grid. `allocated` is for the kernel."""
    named = dict(options)
    named["grid"] = [blocks if cutlass.const_expr(extent is None) else extent for extent in named["grid"]]
    kernel = report_launch(slots, cutlass.Int8(-3), cutlass.Float64(2.25), large, named.pop("allocated", 0))
    kernel.launch(**named, stream=stream)


def launch_requested(target: str, options: dict[str, Any], blocks: int, large: int, stream: int) -> Any:
    """Run the compiled host code with a recorder in the place of CUDA's runtime."""
    examples = make_ptr(cutlass.Int64, 0, cute.AddressSpace.gmem), 1, 1, make_fake_stream()
    compiled = cute.compile(launch_with, tuple(options.items()), *examples, options=f"--gpu-arch {target}")
    requests: list[Any] = []

    def record(config: int, _kernel: int, arguments: Any) -> int:
        values = [
            struct.unpack(x, ctypes.string_at(arguments[i], struct.calcsize(x)))[0]
            for i, x in enumerate("Qbdq")
        ]
        requests.append({**launch_config(config), "arguments": values})
        return 0

    engine, recorder, idle = (
        ExecutionEngine(compiled.ir_module),
        LAUNCH_CALL(record),
        LAUNCH_CALL(lambda *_: 0),
    )
    for name in set(re.findall(r"llvm\.func @(_cu\w+)", str(compiled.ir_module))):
        stand_in = recorder if name == "_cudaLaunchKernelEx" else idle
        engine.raw_register_runtime(name, ctypes.cast(stand_in, ctypes.c_void_p))
    values = ctypes.c_int64(4096), ctypes.c_int32(blocks), ctypes.c_int64(large), ctypes.c_int64(stream)
    engine.invoke(compiled.function_name, *map(ctypes.pointer, (*values, ctypes.c_int32())))
    return requests


def launch_config(address: int) -> dict[str, Any]:
    """Of a cudaLaunchConfig_t. An attribute that is off, or a cluster of one, is left out."""
    *shape, smem, stream, first, count = struct.unpack("6I3QI", ctypes.string_at(address, 52))
    attributes = {}
    for place in range(first, first + count * ATTRIBUTE_BYTES, ATTRIBUTE_BYTES):
        number, *value = struct.unpack("I4x3I", ctypes.string_at(place, 20))
        name = LAUNCH_ATTRIBUTES.get(number)
        if name and (value != [1, 1, 1] if name == "cluster" else value[0]):
            attributes[name] = value if name == "cluster" else True
    return {
        "grid": shape[:3],
        "block": shape[3:],
        "smem": smem,
        "stream": stream,
        **dict(sorted(attributes.items())),
    }


def launch_seen(route: str, options: dict[str, Any], blocks: int, large: int) -> Any:
    """The kernel's report, then the same from a graph, which captures it only on the right stream."""
    import cutlass.torch
    import torch

    words, fixed = torch.zeros(10, dtype=torch.int64, device="cuda"), tuple(options.items())
    slots = make_ptr(cutlass.Int64, words.data_ptr(), cute.AddressSpace.gmem)
    function = routed(route, launch_with, fixed, slots, 1, 1, make_fake_stream())
    launch = functools.partial(function, *[fixed] * (route == "direct"), slots, blocks, large)
    launch(cutlass.torch.default_stream())
    first, graph = words.tolist(), torch.cuda.CUDAGraph()
    words.zero_()
    with torch.cuda.graph(graph):
        # TVM-FFI takes torch's own object.
        launch(torch.cuda.current_stream() if route == "ffi" else cutlass.torch.current_stream())
    ran_at_once = bool(words.any())
    graph.replay()
    return first, ran_at_once, words.tolist()
