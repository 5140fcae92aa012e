"""The comparisons of an exported script, which has no numpy. Each returns what is wrong, or nothing."""

import base64
import io
import lzma
import math
from difflib import ndiff
from typing import Any

import cutlass.cute as cute

from cutecheck.standalone.ptx import watched_instructions
from cutecheck.standalone.tensors import launch_on_images


@cute.kernel
def idle() -> None: ...


@cute.jit
def launch_idle() -> None:
    idle().launch(grid=(1, 1, 1), block=(32, 1, 1))


def layout_fault(tables: dict[str, Any], right: dict[str, Any]) -> str:
    for name, (sizes, values) in right.items():
        got_sizes, got, spelling = tables[name]
        if got_sizes != sizes:
            return f"layout {name} {spelling} has modes of sizes {got_sizes}; right is {sizes}"
        if wrong := [index for index, value in enumerate(values) if got[index] != value]:
            at = tuple(wrong[0] // math.prod(sizes[:mode]) % size for mode, size in enumerate(sizes))
            first = f"at {at}, got {got[wrong[0]]}, right is {values[wrong[0]]}"
            return f"layout {name} {spelling}: {len(wrong)} of {len(values)} values are wrong; {first}"
    return ""


def ptx_fault(ptx: str, right: list[str] | set[str]) -> str:
    got = watched_instructions(ptx)
    got, right = (sorted(set(got)), sorted(right)) if isinstance(right, set) else (got, right)
    changes = [{"-": "lacks", "+": "has an unasked"}[x[0]] + x[1:] for x in ndiff(right, got) if x[0] in "-+"]
    return f"the PTX {', and '.join(changes)}" if changes else ""


def stored_trials(data: str, names: list[str], sizes: list[int]) -> dict[str, Any]:
    read = io.BytesIO(lzma.decompress(base64.b85decode(data))).read
    return {name: [[bytearray(read(size)) for size in sizes] for _ in ("before", "after")] for name in names}


def with_product(trials: dict[str, Any], specs: Any, types: Any, guard: int, reach: int) -> dict[str, Any]:
    """Fill A and B with integers up to `reach`, none of them 0, and expect A @ B.T in the third operand."""
    import torch

    def elements(images: Any, at: int) -> Any:
        whole = torch.frombuffer(images[at], dtype=types[at], offset=guard)
        return whole.as_strided(specs[at].shape, specs[at].strides)[: None if specs[at].strides[0] else 1]

    torch.manual_seed(0)
    for before, after in trials.values():
        for at in (0, 1):
            digits = torch.randint(-reach, reach, elements(before, at).shape)
            elements(before, at).copy_((digits + (digits >= 0)).float())
            after[at][:] = before[at]
        elements(after, 2).copy_(elements(before, 0).double() @ elements(before, 1).double().mT + 0.0)
    return trials


def memory_fault(function: Any, operands: Any, types: Any, trials: Any, guard: int) -> str:
    import torch

    for trial, (before, after) in trials.items():
        images = launch_on_images(function, operands.values(), before, guard)
        for name, dtype, *pair in zip(operands, types, map(bytearray, images), after, strict=True):
            got, right = (torch.frombuffer(x, dtype=torch.uint8).view(-1, dtype.itemsize) for x in pair)
            if wrong := (got != right).any(1).nonzero()[:, 0].tolist():
                x, y = (v[wrong[0]].view(dtype).item() for v in (got, right))
                first = f"at offset {wrong[0] - guard // dtype.itemsize}, got {x}, right is {y}"
                return f"{name}: with data {trial}, {len(wrong)} values differ in their bits; {first}"
    return ""
