"""Convert every bit pattern of a type, and compare on the device with the same conversion done in torch."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple


class Encoding(NamedTuple):
    name: str
    bits: int
    fraction_bits: int  # of a float
    min_exponent: int  # of a normal float
    largest: float
    kind: str  # signed, unsigned, ieee, or saturating: PTX converts to the narrow floats with .satfinite
    values: tuple[float, ...] = ()  # a saturating type's, by code

    @property
    def is_integer(self) -> bool:
        return self.kind in ("signed", "unsigned")


def codes_to_bytes(codes: Any, bits: int) -> Any:
    import torch

    if bits >= 8:
        return codes.to(getattr(torch, f"int{bits}")).view(torch.uint8)
    places = torch.arange(8, dtype=torch.uint8, device=codes.device)
    single_bits = codes.to(torch.uint8)[:, None] >> places[:bits] & 1
    return (single_bits.reshape(-1, 8) << places).sum(1, dtype=torch.uint8)


def bytes_to_numbers(memory: Any, encoding: Encoding) -> Any:
    """As int64 or float64."""
    import torch

    bits = encoding.bits
    if encoding.kind == "ieee":
        return memory.view(getattr(torch, encoding.name.lower())).double()
    if bits >= 8:
        codes = memory.view(getattr(torch, f"int{bits}")).long()
    else:
        places = torch.arange(8, dtype=torch.uint8, device=memory.device)
        codes = ((memory[:, None] >> places & 1).reshape(-1, bits) << places[:bits]).sum(1)
    if encoding.is_integer:
        return wrapped_integers(codes, encoding)
    return torch.tensor(encoding.values, dtype=torch.float64, device=memory.device)[codes & 2**bits - 1]


def wrapped_integers(numbers: Any, encoding: Encoding) -> Any:
    """A Uint64 keeps the bits of its int64."""
    lowest = -(2 ** (encoding.bits - 1)) if encoding.kind == "signed" else 0
    return numbers if encoding.bits == 64 else (numbers - lowest & 2**encoding.bits - 1) + lowest


def converted_numbers(numbers: Any, target: Encoding) -> tuple[Any, Any]:
    """The right results, and where they are undefined."""
    import torch

    if target.is_integer and not numbers.is_floating_point():
        return wrapped_integers(numbers, target), False
    if target.is_integer:
        whole, end = numbers.trunc(), 2.0 ** (target.bits - (target.kind == "signed"))
        fits = (whole < end) & (whole >= (-end if target.kind == "signed" else 0))
        return torch.where(whole < 2.0**63, whole, whole - 2.0**64).where(fits, 0).long(), ~fits
    numbers = numbers.double()
    binade = (numbers.view(torch.int64) & 0x7FF << 52).view(torch.float64)
    step = binade.clamp(2.0**target.min_exponent, 2.0**1023) * 2.0**-target.fraction_bits
    rounded = (numbers / step).round() * step  # torch rounds a tie to even
    if target.kind == "ieee":
        return torch.where(rounded.abs() > target.largest, rounded * math.inf, rounded), False
    has_nan = any(map(math.isnan, target.values))
    return rounded.clamp(-target.largest, target.largest), False if has_nan else numbers.isnan()


def swept_codes(positions: Any, source: Encoding, low_bits: Sequence[int]) -> Any:
    """With `low_bits`, each of them under every pattern of the top 16. A second round shifts the lanes."""
    import torch

    if not low_bits:
        return positions + (positions >> source.bits) & 2**source.bits - 1
    lows = torch.tensor(low_bits, device=positions.device)[(positions >> 16) % len(low_bits)]
    return (positions & 0xFFFF) << source.bits - 16 | lows


def wrong_conversions(inputs: Any, got: Any, chain: Sequence[Encoding]) -> tuple[Any, Any]:
    """Which of `got` are wrong, and the right results."""
    import torch

    right, undefined = inputs, False
    for target in chain[1:]:
        right, more = converted_numbers(right, target)
        undefined = undefined | more
    wrong = (got.view(torch.int64) != right.view(torch.int64)) & ~(got.isnan() & right.isnan())
    return wrong & (undefined ^ True), right


def sweep_fault(
    launcher: Any,
    chain: Sequence[Encoding],
    counts: range,
    low_bits: Sequence[int],
    suspects: dict[str, Sequence[Encoding]],
    device: str = "cuda",
) -> str:
    """What is wrong, or nothing. `launcher` is given the two buffers, and returns what converts a chunk.

    `counts` steps from chunk to chunk. A suspect is the chain that a known bug follows instead.
    """
    import torch

    source, target, chunk = chain[0], chain[-1], counts.step
    before, after = (
        torch.empty(chunk * x.bits // 8, dtype=torch.uint8, device=device) for x in (source, target)
    )
    launch, fault, causes = launcher(before, after), "", list(suspects)
    for start in counts:
        codes = swept_codes(torch.arange(start, start + chunk, device=device), source, low_bits)
        before.copy_(codes_to_bytes(codes, source.bits))
        inputs = bytes_to_numbers(before, source)
        after.fill_(0xA5)
        launch()
        got = bytes_to_numbers(after, target)
        causes = [x for x in causes if not wrong_conversions(inputs, got, suspects[x])[0].any()]
        wrong, right = wrong_conversions(inputs, got, chain)
        if not fault and wrong.any():
            at = int(wrong.nonzero()[0])
            fault = (
                f"{' to '.join(x.name for x in chain)} of {inputs[at].item()} got {got[at].item()}; "
                f"right is {right[at].item()} ({int(wrong.sum())} of {chunk} differ)"
            )
    return fault and fault + "".join(f", as if {cause}" for cause in causes)
