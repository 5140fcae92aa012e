"""The trials that a script holds, and their comparison. A script has torch, and no numpy."""

import base64
import io
import lzma
from typing import Any, NamedTuple

from cutecheck.standalone.tensors import launch_on_images


class StoredTrial(NamedTuple):
    """Each list has an item for each operand."""

    before: list[bytearray]
    after: list[bytearray]
    bounds: list[bytearray]  # as float64: each element's centre, then its radius, or -1 to compare its bits


def stored_trials(
    data: str, contents: Any, sizes: list[int], types: Any, card: Any
) -> dict[str, StoredTrial]:
    """Those for this card, by name. Where a name comes twice, the first that fits the card counts."""
    stream = io.BytesIO(lzma.decompress(base64.b85decode(data)))
    bound_sizes = [16 * size // dtype.itemsize for size, dtype in zip(sizes, types, strict=True)]
    trials: dict[str, StoredTrial] = {}
    for name, only_on, has_bounds in contents:
        before = [bytearray(stream.read(size)) for size in sizes]
        after = [bytearray(stream.read(size)) for size in sizes]
        bounds = [bytearray(stream.read(size if has_bounds else 0)) for size in bound_sizes]
        if only_on in (None, card):
            trials.setdefault(name, StoredTrial(before, after, bounds))
    return trials


def draw_product(trial: StoredTrial, specs: Any, types: Any, guard: int, reach: int) -> None:
    """Fill A and B with integers up to `reach`, none of them 0, and expect A @ B.T in the third operand."""
    import torch

    def elements(images: list[bytearray], operand: int) -> Any:
        spec = specs[operand]
        whole = torch.frombuffer(images[operand], dtype=types[operand], offset=guard)
        batches = whole.as_strided(spec.shape, spec.strides)
        return batches if spec.strides[0] else batches[:1]

    torch.manual_seed(0)
    for operand in (0, 1):
        digits = torch.randint(-reach, reach, elements(trial.before, operand).shape)
        elements(trial.before, operand).copy_((digits + (digits >= 0)).float())
        trial.after[operand][:] = trial.before[operand]
    a, b = (elements(trial.before, operand).double() for operand in (0, 1))
    elements(trial.after, 2).copy_(a @ b.mT + 0.0)


def wrong_elements(got: bytearray, right: bytearray, bounds: bytearray, dtype: Any) -> list[int]:
    import torch

    got_bytes, right_bytes = (torch.frombuffer(x, dtype=torch.uint8) for x in (got, right))
    wrong = (got_bytes != right_bytes).view(-1, dtype.itemsize).any(dim=1)
    if bounds:
        centre, radius = torch.frombuffer(bounds, dtype=torch.float64).view(2, -1)
        values = got_bytes.view(dtype).double()
        is_same = (values == centre) | (values.isnan() & centre.isnan())
        is_close = centre.isfinite() & ((values - centre).abs() <= radius)
        wrong = torch.where(radius < 0, wrong, ~(is_same | is_close | radius.isinf()))
    return list(wrong.nonzero()[:, 0].tolist())


def memory_fault(function: Any, operands: Any, types: Any, trials: dict[str, StoredTrial], guard: int) -> str:
    """What is wrong, or nothing."""
    import torch

    for data, trial in trials.items():
        images = map(bytearray, launch_on_images(function, operands.values(), trial.before, guard))
        for name, dtype, got, right, bounds in zip(operands, types, images, *trial[1:], strict=True):
            if wrong := wrong_elements(got, right, bounds, dtype):
                x, y = (torch.frombuffer(image, dtype=dtype)[wrong[0]].item() for image in (got, right))
                first = f"at offset {wrong[0] - guard // dtype.itemsize}, got {x}, right is {y}"
                return f"{name}: with data {data}, {len(wrong)} values differ; {first}"
    return ""
