"""A check's trials, packed so that its script can be pasted into an issue. `standalone.stored` reads them."""

import base64
import dataclasses
import lzma
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutecheck.check.case import Case, Trial
from cutecheck.check.memory import GUARD_BYTES
from cutecheck.check.trials import memory_of, starting_images

BLOB_LIMIT = 44_000  # characters; a GitHub issue takes 65,536 in all
HOPELESS = 20 * BLOB_LIMIT  # bytes of input that are not worth trying to compress
WORD_ALIGNED = [{"id": lzma.FILTER_LZMA2, "preset": 6, "lc": 2, "lp": 2, "pb": 2}]


@dataclass(frozen=True)
class Packed:
    trials: Sequence[Trial]
    blob: str
    remark: str = ""
    lines: Sequence[str] = ()  # statements that fill in what the blob leaves out of `trials`
    helpers: Sequence[Any] = ()  # the standalone functions that those call

    @property
    def fits(self) -> bool:
        return len(self.blob) <= BLOB_LIMIT


def pack(case: Case, trials: Sequence[Trial], remark: str = "") -> Packed:
    raw = b"".join(image.tobytes() for trial in trials for image in _images(case, trial))
    return Packed(trials, base64.b85encode(lzma.compress(raw, filters=WORD_ALIGNED)).decode(), remark)


def pack_what_fits(case: Case, trials: Sequence[Trial]) -> Packed | None:
    chosen: Packed | None = None
    # One round of integers finds most faults, so the other kinds of data come before the next round.
    for trial in sorted(trials, key=lambda trial: trial is not trials[0] and not trial.only_on):
        if sum(array.nbytes for array in trial.inputs.values()) < HOPELESS:
            more = pack(case, [*(chosen.trials if chosen else ()), trial])
            chosen = more if more.fits else chosen
    if not chosen:
        return None
    held = [trial.name for trial in chosen.trials]
    left_out = ", ".join(trial.name for trial in trials if trial.name not in held)
    return dataclasses.replace(chosen, remark=f"Data left out for size: {left_out}." if left_out else "")


def image_sizes(case: Case) -> list[int]:
    return [memory_of(x, GUARD_BYTES).image(None, False).size for x in case.operands()]


def _images(case: Case, trial: Trial) -> Iterator[np.ndarray]:
    """Every operand's memory before the launch, then after it, then perhaps the bounds on each."""
    operands = case.operands()
    yield from starting_images(operands, trial, GUARD_BYTES)
    for operand, image in zip(operands, starting_images(operands, trial, GUARD_BYTES), strict=True):
        if operand.name in trial.expected:
            with np.errstate(over="ignore"):
                memory_of(operand, GUARD_BYTES).elements(image)[...] = trial.expected[operand.name]
        yield image
    for operand, size in zip(operands if trial.bounds else (), image_sizes(case), strict=False):
        width = memory_of(operand, GUARD_BYTES).dtype.itemsize
        centres_and_radii = np.full((2, size // width), -1.0)
        if operand.name in trial.bounds:
            places = GUARD_BYTES // width + np.tensordot(operand.strides, np.indices(operand.shape), 1)
            centres_and_radii[0, places] = trial.expected[operand.name]
            centres_and_radii[1, places] = trial.bounds[operand.name]
        yield centres_and_radii
