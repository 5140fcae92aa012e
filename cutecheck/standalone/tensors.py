"""One description of a kernel's argument, from which it is compiled with no GPU and launched on one."""

import shlex
from pathlib import Path
from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import from_dlpack, make_fake_tensor

UNUSUAL_TYPES = {"bf16": "BFloat16", "tf32": "TFloat32", "e4m3": "Float8E4M3FN", "e5m2": "Float8E5M2"}


class TensorSpec(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dynamic: bool = False  # the extents, and the strides other than 0 and 1, come at run time


def spec_type(spec: TensorSpec) -> Any:
    """The DSL's type for PTX's name, such as `s32`."""
    if spec.dtype in UNUSUAL_TYPES:
        return getattr(cutlass, UNUSUAL_TYPES[spec.dtype])
    kind = {"f": "Float", "s": "Int", "u": "Uint"}[spec.dtype[0]]
    return getattr(cutlass, kind + spec.dtype[1:])


def fake_tensor(spec: TensorSpec) -> Any:
    shape = tuple(cute.sym_int32() if spec.dynamic else extent for extent in spec.shape)
    strides = tuple(cute.sym_int64() if spec.dynamic and stride > 1 else stride for stride in spec.strides)
    return make_fake_tensor(spec_type(spec), shape, strides, assumed_align=16)


def dsl_tensor(spec: TensorSpec, start: Any) -> Any:
    """`start` is a torch tensor of any type that begins at the first element."""
    import torch

    words = start.view(getattr(torch, f"int{spec_type(spec).width}")).as_strided(spec.shape, spec.strides)
    tensor = from_dlpack(words, assumed_align=16)
    tensor.element_type = spec_type(spec)  # DLPack has no fp8 or tf32 in older releases
    return tensor.mark_layout_dynamic(spec.strides.index(1)) if spec.dynamic else tensor


def compile_kernel(kernel: Any, specs: Any, target: str, folder: str) -> tuple[Any, str]:
    """The function and its PTX. `folder` must be empty: variants of one kernel dump to the same name."""
    options = f"--gpu-arch {target} --keep-ptx --keep-cubin --dump-dir {shlex.quote(folder)}"
    compiled = cute.compile(kernel, *map(fake_tensor, specs), options=options)
    return compiled, next(Path(folder).glob("*.ptx")).read_text()


def launch_on_images(function: Any, specs: Any, images: Any, guard: int) -> list[bytes]:
    """Each argument's memory after the launch. An image is that memory, with `guard` bytes on each side."""
    import torch

    buffers = [torch.frombuffer(bytearray(image), dtype=torch.uint8).cuda() for image in images]
    function(*(dsl_tensor(spec, buffer[guard:]) for spec, buffer in zip(specs, buffers, strict=True)))
    return [buffer.cpu().numpy().tobytes() for buffer in buffers]
