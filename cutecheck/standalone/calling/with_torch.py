"""torch's tensors as arguments, and the helpers in `cutlass.torch`."""

import importlib
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import from_dlpack

from cutecheck.standalone.calling.routes import routed


def torch_helpers() -> Any:
    """It imports torch, which takes seconds."""
    return importlib.import_module("cutlass.torch")


def copy_element(mFrom: cute.Tensor, mTo: cute.Tensor, index: Any) -> None:
    mTo[index] = mFrom[index] + 1000


@cute.kernel
def copy_elements(mFrom: cute.Tensor, mTo: cute.Tensor) -> None:
    if cute.arch.thread_idx()[0] == 0:
        copy_element(mFrom, mTo, cute.arch.block_idx()[0])


@cute.jit
def copy_view(mFrom, mTo) -> None:  # type: ignore[no-untyped-def]  # noqa: ANN001
    """An annotation would make the DSL refuse a tensor of torch's."""
    if cutlass.const_expr(mFrom.memspace == cute.AddressSpace.gmem):
        copy_elements(mFrom, mTo).launch(grid=(cute.size(mFrom), 1, 1), block=(32, 1, 1))
    else:
        for index in range(cute.size(mFrom)):
            copy_element(mFrom, mTo, index)


def view_copied(route: str, holder: str, device: str, shape: Any, strides: Any, start: int) -> list[int]:
    """1,000 more than the offset of each element of a view, with the last mode fastest.

    `holder` is what the function is given: "torch" or "numpy" as they are, "static" or "dynamic" DSL tensors.
    """
    import torch

    source = torch.arange(500, dtype=torch.int32, device=device).as_strided(shape, strides, start)
    target = torch.zeros(shape, dtype=torch.int32, device=device)
    tensors = [x.numpy() if holder == "numpy" else x for x in (source, target)]
    examples = [from_dlpack(x, enable_tvm_ffi=route.startswith("ffi")) for x in tensors]
    if holder != "static":
        examples = [x.mark_layout_dynamic() for x in examples]
    routed(route, copy_view, *examples)(*(examples if holder in ("static", "dynamic") else tensors))
    return list(target.flatten().tolist())


def torch_type(dtype: str, both_ways: bool) -> Any:
    """torch's name for the type, and the DSL's for a tensor of that."""
    import torch

    theirs = torch_helpers().dtype(getattr(cutlass, dtype))
    return str(theirs), from_dlpack(torch.empty(4, dtype=theirs)).element_type.__name__ if both_ways else None


def matrix_made(batches: int, rows: int, columns: int, by_columns: bool, dtype: str) -> Any:
    made = torch_helpers().matrix(batches, rows, columns, by_columns, getattr(cutlass, dtype))
    return tuple(made.shape), made.stride(), str(made.dtype), sorted(set(map(int, made.flatten().tolist())))


def tensor_filled(how: str, config: str, settings: dict[str, Any]) -> Any:
    """A tensor's shape and strides after a permutation, and its mean and deviation to the nearest integer."""
    import torch

    helpers = torch_helpers()
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        filling = helpers.TensorInitType[how], getattr(helpers, config)(**settings)
        made = helpers.create_and_permute_torch_tensor((20, 30, 40), torch.float32, (1, 2, 0), *filling)
    return tuple(made.shape), made.stride(), round(made.mean().item()), round(made.std().item())


def leading_mode(shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
    import torch

    return torch_helpers().get_leading_dim(torch.empty(500).as_strided(shape, strides))


def tensor_like(dtype: str, is_dynamic: bool, by_columns: bool, values: list[list[float]]) -> Any:
    """The type, the strides and the values of a batch of one matrix that was converted on the GPU."""
    import torch

    helpers, source = torch_helpers(), torch.tensor(values)
    source = source.T.contiguous()[None].permute(2, 1, 0) if by_columns else source[None].permute(1, 2, 0)
    tensor, memory = helpers.cute_tensor_like(source, getattr(cutlass, dtype), is_dynamic, 16)
    held = memory.view(helpers.dtype(getattr(cutlass, dtype))).float()[..., 0].tolist()
    return tensor.element_type.__name__, tuple(tensor.stride[:2]), tensor.data_ptr == memory.data_ptr(), held
