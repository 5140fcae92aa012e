"""The three depths, each a function of a case. They raise CheckError where the DSL is wrong."""

import difflib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from cutecheck.check.build import Built, signature
from cutecheck.check.case import Case, Operand, Trial
from cutecheck.check.memory import GUARD_BYTES, Memory
from cutecheck.check.mismatch import CheckError, Naming, beyond_bound, differing_bits, require_right
from cutecheck.host.gpu import machine
from cutecheck.oracle.arithmetic import CONFIRMED_CAPABILITIES
from cutecheck.oracle.formats import FORMATS
from cutecheck.standalone.layouts import read_layouts
from cutecheck.standalone.ptx import watched_instructions
from cutecheck.standalone.tensors import launch_on_images
from cutecheck.standalone.wiring import wiring_fault

Launch = Callable[[list[bytes]], list[bytes]]
THREAD_VALUE_LAYOUTS = ("A", "B", "C", "tiled A", "tiled B", "tiled C", "rows", "registers")


def check_layouts(case: Case) -> list[str]:
    """Returns a note for each layout that is right, but spelled otherwise than in C++."""
    tables = read_layouts(case.kernel, case.needs)
    for name, expected in case.expected_layouts().items():
        sizes, values, spelling = tables[name]
        title = f"layout {name} {spelling}".strip()
        if sizes != expected.shape:
            raise CheckError(f"{title} has modes of sizes {sizes}; right is {expected.shape}")
        got = np.array(values, np.int64).reshape(sizes, order="F")
        axes = ("thread", "value", "coordinate")[: got.ndim] if name in THREAD_VALUE_LAYOUTS else ()
        require_right(Naming(title, axes), got, expected, got != expected)
    return [
        f"{case.id.partition('-')[0]}: the DSL spells {name} {tables[name][2]}, and C++ {cpp}; "
        "it is the same function"
        for name, cpp in case.cpp_spellings().items()
        if tables[name][2] != cpp
    ]


def check_ptx(case: Case, built: Built) -> None:
    expected, found = case.expected_ptx(), watched_instructions(built.ptx)
    if isinstance(expected, set):
        expected, found = sorted(expected), sorted(set(found))
    if found == expected:
        return
    missing, extra = Counter(expected) - Counter(found), Counter(found) - Counter(expected)
    faults = [
        f"{verb} {_counted(lines)}"
        for verb, lines in (("lacks", missing), ("has an unasked", extra))
        if lines
    ]
    changes = [line for line in difflib.ndiff(expected, found) if not line.startswith("?")]
    headline = f"the PTX {', and '.join(faults) or 'has its instructions in the wrong order'}"
    raise CheckError("\n".join([headline, "(- right, + got)", *changes]))


def check_wiring(case: Case, built: Built) -> bool:
    """Returns whether the PTX could be followed."""
    if fault := wiring_fault(built.ptx, [x.name for x in case.operands()], case.expected_wiring()):
        raise CheckError(fault)
    return fault is not None


def check_run(case: Case, built: Built, guard: int = GUARD_BYTES) -> int:
    """Returns how many values were compared."""
    launch = partial(launch_on_images, built.function, signature(case), guard=guard)
    return check_trials(case.operands(), case.trials(arithmetic_confirmed()), launch, guard)


def arithmetic_confirmed() -> bool:
    card = machine().card
    return not card or card.capability in CONFIRMED_CAPABILITIES


def check_trials(operands: tuple[Operand, ...], trials: Iterable[Trial], launch: Launch, guard: int) -> int:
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
            error.trial = trial.name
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


def _counted(lines: Counter[str]) -> str:
    return "; ".join(line if count == 1 else f"{count} x {line}" for line, count in lines.items())
