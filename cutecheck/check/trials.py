"""Launch a kernel on each trial's data, between guard bands, and compare all of its memory."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from cutecheck.check.case import Operand, Trial
from cutecheck.check.memory import Memory
from cutecheck.check.mismatch import CheckError, beyond_bound, differing_bits, require_right
from cutecheck.oracle.formats import FORMATS

Launch = Callable[[list[bytes]], list[bytes]]  # from each operand's memory to the same afterwards


def check_trials(operands: tuple[Operand, ...], trials: Iterable[Trial], launch: Launch, guard: int) -> int:
    """Returns how many values were compared."""
    compared = 0
    for trial in trials:
        before = starting_images(operands, trial, guard)
        after = [np.frombuffer(image, np.uint8) for image in launch([image.tobytes() for image in before])]
        try:
            for operand, old, new in zip(operands, before, after, strict=True):
                memory_of(operand, guard).require_contained(old, new, operand.name in trial.expected)
            for operand, old, new in zip(operands, before, after, strict=True):
                if operand.name in trial.expected:
                    compared += _check_output(
                        operand, trial, *map(memory_of(operand, guard).elements, (old, new))
                    )
        except CheckError as error:
            error.data = trial.name
            error.args = (f"{error}\n\ndata: {trial.name}",)
            raise
    return compared


def memory_of(operand: Operand, guard: int) -> Memory:
    return Memory(operand.name, FORMATS[operand.dtype].storage, operand.shape, operand.strides, guard)


def starting_images(operands: tuple[Operand, ...], trial: Trial, guard: int) -> list[np.ndarray]:
    return [memory_of(x, guard).image(trial.inputs.get(x.name), x.name in trial.expected) for x in operands]


def _check_output(operand: Operand, trial: Trial, before: np.ndarray, got: np.ndarray) -> int:
    def suspects() -> Iterator[tuple[str, np.ndarray]]:
        yield from ((label, x[operand.name]) for label, x in trial.suspects() if operand.name in x)

    expected, untouched = trial.expected[operand.name], ~differing_bits(got, before)
    if operand.name in trial.bounds:
        wrong = beyond_bound(got, expected, trial.bounds[operand.name]) | untouched
    else:
        wrong = differing_bits(got, expected)
    require_right(operand.naming, got, expected, wrong, untouched, suspects())
    return got.size
