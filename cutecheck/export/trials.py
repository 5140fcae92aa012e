"""Which of a case's trials go into its script, packed so that the script can be pasted into an issue."""

import base64
import dataclasses
import lzma
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cutecheck.base.errors import UnableError
from cutecheck.cases.gemm.matmul import MatmulCase, PipelineCase
from cutecheck.cases.mma.single_mma import SingleMmaCase
from cutecheck.check.case import Case, Trial
from cutecheck.check.depths import memory_of, starting_images
from cutecheck.check.memory import GUARD_BYTES
from cutecheck.oracle.arithmetic import exact_product
from cutecheck.oracle.formats import FORMATS
from cutecheck.oracle.fragments import to_fragments

BLOB_LIMIT = 48_000  # characters; a GitHub issue takes 65,536 in all
HOPELESS = 20 * BLOB_LIMIT  # bytes of input that are not worth trying to compress
WORD_ALIGNED = [{"id": lzma.FILTER_LZMA2, "preset": 6, "lc": 2, "lp": 2, "pb": 2}]


@dataclass(frozen=True)
class Packed:
    trials: Sequence[Trial]  # the portable ones first
    blob: str  # for each trial, every operand's memory before the launch, then what is right after it
    remark: str = ""
    reach: int = 0  # if not 0, the script draws A and B itself, up to this, and works out their product


def pack_trials(case: Case, name: str | None) -> Packed:
    """The trial of that name as it is, or as many as fit."""
    trials = [_with_planned_faults(case, trial) for trial in case.trials()]
    if name is not None:
        names = ", ".join(trial.name for trial in trials)
        if not (trials := [trial for trial in trials if trial.name == name]):
            raise UnableError(f"{case.id} has no data named {name!r}: it has {names}")
    if any(trial.bounds for trial in trials):
        raise UnableError(f"{case.id} is checked within a bound, and a script compares bits")
    chosen = Packed([], "")
    # One round of integers finds most faults, so the other kinds of data come before the next round.
    for trial in sorted(trials, key=lambda trial: trial is not trials[0] and trial.portable):
        if sum(array.nbytes for array in trial.inputs.values()) < HOPELESS:
            more = _packed(case, [*chosen.trials, trial])
            chosen = more if len(more.blob) <= BLOB_LIMIT else chosen
    if chosen.trials:
        left_out = [trial.name for trial in trials if not any(trial is kept for kept in chosen.trials)]
        return dataclasses.replace(
            chosen, remark=f"Data left out for size: {', '.join(left_out)}." * bool(left_out)
        )
    if isinstance(case, MatmulCase):
        return _regenerated(case, trials[0])
    if isinstance(case, SingleMmaCase) and name is None:
        remark = "Its integers are smaller than the test's, for size."
        smaller = (_packed(case, [trial], remark) for trial in _smaller_integers(case))
        return next((x for x in smaller if len(x.blob) <= BLOB_LIMIT), None) or _packed(case, trials[:1])
    return _packed(case, trials[:1])


def image_sizes(case: Case) -> list[int]:
    return [memory_of(x, GUARD_BYTES).image(None, False).size for x in case.operands()]


def _packed(case: Case, trials: list[Trial], remark: str = "") -> Packed:
    trials = sorted(trials, key=lambda trial: not trial.portable)
    raw = b"".join(image.tobytes() for trial in trials for image in _images(case, trial))
    return Packed(trials, base64.b85encode(lzma.compress(raw, filters=WORD_ALIGNED)).decode(), remark)


def _images(case: Case, trial: Trial) -> list[np.ndarray]:
    before, after = (starting_images(case.operands(), trial, GUARD_BYTES) for _ in range(2))
    for operand, image in zip(case.operands(), after, strict=True):
        if operand.name in trial.expected:
            memory_of(operand, GUARD_BYTES).elements(image)[...] = trial.expected[operand.name]
    return [*before, *after]


def _regenerated(case: MatmulCase, trial: Trial) -> Packed:
    """The blob keeps the poison, the guard bands and any other operand."""
    inputs = {name: array for name, array in trial.inputs.items() if name not in ("A", "B")}
    blank = Trial("drawn integers", inputs, {**trial.expected, "D": np.zeros_like(trial.expected["D"])})
    reach = max(int(np.abs(trial.inputs[name].astype(np.float32)).max()) for name in "AB")
    remark = "The test's integers are too many to hold, so it draws others from the same range."
    return dataclasses.replace(_packed(case, [blank], remark), reach=reach)


def _smaller_integers(case: SingleMmaCase) -> Iterator[Trial]:
    mma, rng, where = case.mma, case.rng(), case.where("C")

    def drawn(dtype: str, shape: tuple[int, int], reach: int) -> np.ndarray:
        digits = np.arange(1, 2 * reach + 1) if dtype[0] == "u" else np.r_[-reach:0, 1 : reach + 1]
        return FORMATS[dtype].encode(rng.choice(digits, shape).astype(np.float64))

    for reach in (3, 2, 1):
        a, b = drawn(mma.a, (mma.m, case.kernel.k), reach), drawn(mma.b, (case.kernel.k, mma.n), reach)
        c = drawn(mma.accumulator, (mma.m, mma.n), reach)
        d = FORMATS[mma.accumulator].encode(exact_product(a, b) + (0 if case.kernel.zero_c else c))
        yield Trial(
            "small integers",
            {**case.packed(a, b), "C": to_fragments(c, where)},
            {"D": to_fragments(d, where)},
        )


def _with_planned_faults(case: Case, trial: Trial) -> Trial:
    """A pipeline that is faulty on purpose must record just the extra loads of its fault."""
    if not isinstance(case, PipelineCase) or not case.kernel.fault:
        return trial
    tiles, stages, loads = case.tile_counts[2], case.kernel.stages, trial.expected["loads issued"].copy()
    loads[
        ..., slice(tiles, stages) if case.kernel.fault == "overfill" else slice(max(tiles, stages), None)
    ] = 1
    return dataclasses.replace(trial, expected={**trial.expected, "loads issued": loads})
