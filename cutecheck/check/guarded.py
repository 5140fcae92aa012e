"""Poison, guard bands and diagnosis for any callable on torch tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
import torch

from cutecheck.check.memory import GUARD_BYTES, Memory
from cutecheck.check.mismatch import CheckError, Naming, beyond_bound, differing_bits, require_right


@dataclass
class _Allocation:
    memory: Memory
    before: np.ndarray
    buffer: torch.Tensor
    tensor: torch.Tensor
    is_output: bool
    checked: np.ndarray | None = None  # what it held at its last check


class Guarded:
    """What the `guarded` fixture gives. A test fails if it leaves an output unchecked."""

    def __init__(self, device: str, guard: int = GUARD_BYTES) -> None:
        self._device, self._guard = device, guard
        self._allocations: list[_Allocation] = []
        self._compared = 0

    def input(self, values: torch.Tensor | np.ndarray, *, name: str = "input") -> torch.Tensor:
        """A contiguous copy on the device, which the kernel must leave as it is."""
        array = _as_array(values)
        return self._allocate(name, array.dtype, array.shape, array, is_output=False)

    def output(
        self,
        shape: Sequence[int],
        dtype: torch.dtype,
        *,
        initial: torch.Tensor | np.ndarray | None = None,
        name: str = "output",
    ) -> torch.Tensor:
        """It starts as poison, or as `initial` for a kernel that works in place."""
        _require_real(_numpy_type(dtype), name)
        values = None if initial is None else _as_array(initial)
        return self._allocate(name, _numpy_type(dtype), tuple(shape), values, is_output=True)

    def check(
        self,
        output: torch.Tensor,
        expected: torch.Tensor | np.ndarray,
        *,
        rtol: float = 0.0,
        atol: float = 0.0,
        coordinates: np.ndarray | None = None,
    ) -> None:
        """With no tolerance, `expected` is rounded to the output's type and compared bit for bit.

        For an output of [thread, value] fragments, `coordinates` is their map from `fragment_map`.
        """
        own = next((x for x in self._allocations if x.tensor is output and x.is_output), None)
        if not own:
            raise ValueError("check takes a tensor that output() returned")
        right = _as_array(expected)
        _require_real(right.dtype, "the reference")
        if right.shape != own.memory.shape:
            raise ValueError(
                f"the reference has shape {right.shape}, and {own.memory.name} {own.memory.shape}"
            )
        if not (0 <= rtol < np.inf and 0 <= atol < np.inf):
            raise ValueError(f"a tolerance must be finite and not negative, not rtol={rtol}, atol={atol}")
        self._require_contained()
        got, right = np.atleast_1d(_as_array(output), right)
        own.checked = got.copy()
        before = np.atleast_1d(own.memory.elements(own.before))
        untouched = ~differing_bits(got, before)
        was_poison = ~differing_bits(before, own.memory.elements(own.memory.image(None, True)))
        poisoned = untouched & was_poison
        if rtol or atol:
            magnitude = np.abs(np.nan_to_num(right.astype(np.float64), posinf=0, neginf=0))
            wrong = beyond_bound(got, right, atol + rtol * magnitude)
        elif got.dtype.kind in "iub":
            wrong = beyond_bound(got, right, 0)
        else:
            right = right.astype(got.dtype)
            wrong = differing_bits(got, right) & ~(np.isnan(got) & np.isnan(right))
        if got.dtype.kind in "iu":  # its poison is a value too, which `initial` or a right kernel may hold
            poisoned &= was_poison.all() & (poisoned.all() | (got != right))
            if poisoned.any() and not wrong.any():
                raise CheckError(
                    f"{own.memory.name}: {int(poisoned.sum()):,} of {got.size:,} values are still the poison "
                    f"{got[poisoned][0]}, as if never written. If the kernel writes that value, "
                    "start the output from another with `initial`"
                )
        wrong |= poisoned  # it must not pass for an expected NaN, or for True
        naming = Naming(own.memory.name, () if coordinates is None else ("thread", "value"), coordinates)
        require_right(naming, got, right, wrong, untouched)
        self._compared += got.size

    def finish(self) -> int:
        """The fixture calls it after the test. Returns how many values were compared."""
        self._require_contained()
        outputs = [x for x in self._allocations if x.is_output]
        if unchecked := [x.memory.name for x in outputs if x.checked is None]:
            raise CheckError(f"the test never checked {', '.join(unchecked)}")
        for x in outputs:
            if x.checked is not None and x.checked.tobytes() != _as_array(x.tensor).tobytes():
                raise CheckError(f"{x.memory.name} was written again after its last check")
        return self._compared

    def _allocate(
        self, name: str, dtype: np.dtype, shape: tuple[int, ...], values: np.ndarray | None, is_output: bool
    ) -> torch.Tensor:
        memory = Memory(name, dtype, shape, torch.empty(shape, device="meta").stride(), self._guard)
        before = memory.image(values, is_output)
        buffer = torch.from_numpy(before.copy()).to(self._device)
        tensor = buffer[self._guard : self._guard + memory.span].view(getattr(torch, dtype.name)).view(shape)
        self._allocations.append(_Allocation(memory, before, buffer, tensor, is_output))
        return tensor

    def _require_contained(self) -> None:
        if self._device == "cuda":
            torch.cuda.synchronize()  # the kernel may be on a stream of its own
        for x in self._allocations:
            x.memory.require_contained(x.before, x.buffer.cpu().numpy(), x.is_output)


def _require_real(dtype: np.dtype, name: str) -> None:
    if "complex" in dtype.name:
        raise ValueError(
            f"{name} is {dtype}, and only real types are compared: give the kernel torch.view_as_complex "
            "of a real output, and check that output against torch.view_as_real of the reference"
        )


def _numpy_type(dtype: torch.dtype) -> np.dtype:
    name = str(dtype).removeprefix("torch.")
    return np.dtype(getattr(ml_dtypes, name, name))


def _as_array(values: Any) -> np.ndarray:
    if not isinstance(values, torch.Tensor):
        return np.asarray(values)
    # One element counts as contiguous whatever its stride, but a view as bytes needs a stride of 1.
    raw = values.detach().cpu().contiguous().as_strided((values.numel(),), (1,)).view(torch.uint8).numpy()
    return raw.view(_numpy_type(values.dtype)).reshape(values.shape)
