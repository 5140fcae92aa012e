"""Random tiled MMAs and tiled copies.

An axis is a row of prime factors, and a permutation only reorders whole factors, so every division is exact.
"""

import math
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from cutecheck.cases.algebra.partitions import (
    CopyAtom,
    PartitionCase,
    TiledCopy,
    block_copy,
    layout_copy,
    mma_partition,
    operand_copy,
)
from cutecheck.hunt.choices import Choices
from cutecheck.hunt.findings import Outcome
from cutecheck.hunt.method import Method
from cutecheck.hunt.subjects.algebra.draw import joined, packed
from cutecheck.oracle.algebra import IllegalError, Layout, merged, require_divisible
from cutecheck.oracle.formats import FORMATS
from cutecheck.oracle.instructions import Mma, dsl_mmas
from cutecheck.oracle.partitions import AtomTiling
from cutecheck.oracle.tiling import AXES

MMA_OPERATIONS = ("partition_A", "partition_B", "partition_C")
COPY_OPERATIONS = ("make_tiled_copy", *(f"make_tiled_copy_{name}" for name in ("tv", *"ABCSD")), "retile")
MOST_THREADS, MOST_ELEMENTS = 384, 2**18


def draw_mma(choices: Choices, operation: str) -> PartitionCase:
    tiling, operand = _tiling(choices, choices.pick(("mma", "mma", "mma", "fma", "wgmma"))), operation[-1]
    tiles = (*_tiles(choices), choices.pick((1, 1, 2, 3)))
    _require_small(tiling, operand, [tiles[axis] for axis in AXES[operand]])
    return mma_partition(tiling, operand, tiles)


def draw_copy(choices: Choices, operation: str) -> PartitionCase:
    tiles = _tiles(choices)
    if operation == "retile":
        return _operand_copy(choices, choices.pick("ABC"), tiles).retiled(tiles)
    if operation[-1] in "SD":
        return _free_copy(choices, choices.chance(0.5), matrices=0.7).matched(operation[-1], tiles)
    if operation[-1] in "ABC":
        return _operand_copy(choices, operation[-1], tiles).partition(choices.pick("SD"), tiles)
    return _free_copy(choices, operation.endswith("tv"), matrices=0.25).partition(choices.pick("SD"), tiles)


def _operand_copy(choices: Choices, operand: str, tiles: tuple[int, int]) -> TiledCopy:
    tiling, atom = _tiling(choices, "mma"), _atom(choices, matrices=0.7)
    _require_small(tiling, operand, list(tiles))
    _require_whole_atoms(
        [tiling.atom_share(operand).shape[1], *tiling.repeats(operand, tiling.tile)], atom.values
    )
    return operand_copy(atom, tiling, operand)


def _free_copy(choices: Choices, by_blocks: bool, matrices: float) -> TiledCopy:
    atom = _atom(choices, matrices)
    lanes = [2] * 5 if atom.kind.endswith("matrix") else []
    threads = lanes + _factors(choices, 2 if lanes else 6)
    values = [2] * (atom.values.bit_length() - 1) + _factors(choices, 2)
    if math.prod(threads) > MOST_THREADS or math.prod(threads + values) > 4096:
        raise IllegalError("too many points")
    if by_blocks:
        return block_copy(atom, _numbering(choices, threads), _numbering(choices, values))
    order = choices.shuffled(range(len(threads + values)))
    # Threads that differ only in a left-out factor hold the same elements.
    order = [place for place in order if not (len(lanes) <= place < len(threads) and choices.chance(0.1))]
    extents = [(threads + values)[place] for place in order]
    strides = {place: math.prod(extents[:at]) for at, place in enumerate(order)}
    modes = [(extent, strides.get(place, 0)) for place, extent in enumerate(threads + values)]
    rows = math.prod(extents[: choices.below(len(extents) + 1)])
    layout = joined([_flat(modes[: len(threads)]), _flat(modes[len(threads) :])])
    return layout_copy(atom, layout, (rows, math.prod(extents) // rows))


def _tiles(choices: Choices) -> tuple[int, int]:
    return choices.pick((1, 1, 2, 3)), choices.pick((1, 1, 2, 3))


def _factors(choices: Choices, most: int) -> list[int]:
    return [choices.pick((2, 2, 2, 2, 3, 5)) for _ in range(choices.below(most + 1))]


def _flat(modes: list[tuple[int, int]]) -> Layout:
    """Neighbours that run on are one mode, as a person would write them."""
    kept = merged(modes)
    shape, stride = kept[0] if len(kept) == 1 else zip(*kept, strict=True)
    return Layout(shape, stride)


def _numbering(choices: Choices, factors: list[int]) -> Layout:
    """A compact layout of rank 2, whose numbers have these factors as their digits."""
    modes = [(factor, math.prod(factors[:place])) for place, factor in enumerate(factors)]
    if choices.chance(0.4):
        modes = choices.shuffled(modes)
    cut = choices.below(len(modes) + 1)
    sides = [_flat(modes[:cut]), _flat(modes[cut:])]
    return joined(sides[::-1] if choices.chance(0.5) else sides)


def _atom(choices: Choices, matrices: float) -> CopyAtom:
    if choices.chance(matrices):
        return CopyAtom(
            choices.pick(("ldmatrix", "stmatrix")), "f16", choices.pick((2, 4, 8)), choices.chance(0.5)
        )
    kind, dtype = choices.pick(("universal", "cp.async")), choices.pick(("f32", "f16", "s8", "f64"))
    sizes = [
        size
        for size in ((1, 2, 4, 8, 16) if kind == "universal" else (4, 8, 16))
        if size >= FORMATS[dtype].size
    ]
    return CopyAtom(kind, dtype, choices.pick(sizes) // FORMATS[dtype].size)


@cache
def _atoms(family: str) -> list[Mma]:
    if family == "fma":
        return [Mma(family, 1, 1, 1, name, name, name, "sm_80", True) for name in ("f32", "f16", "f64")]
    return sorted(dsl_mmas(family), key=lambda mma: mma.n)


def _tiling(choices: Choices, family: str) -> AtomTiling:
    atoms = _atoms(family)
    if family == "wgmma":
        n = 8 * (1 + choices.below(choices.pick((4, 32))))
        atoms = [mma for mma in atoms if mma.n == n]
    mma = choices.pick(atoms)
    counts = {"fma": (1, 2, 3, 4, 8, 16), "mma": (1, 1, 2, 2, 3, 4), "wgmma": (1, 1, 2, 3)}[family]
    m, n, k = choices.pick(counts), choices.pick(counts), choices.pick(counts) if choices.chance(0.3) else 1
    if m * n * k * (1 if family == "fma" else mma.threads) > MOST_THREADS:
        raise IllegalError("too many threads")
    first, second, third = (
        0 if extent == 1 and choices.chance(0.3) else stride for extent, stride in packed(choices, [m, n, k])
    )
    sides = zip((mma.m, mma.n, mma.k), (m, n, k), strict=True)
    along_m, along_n, along_k = (_permutation(choices, *side) for side in sides)
    in_registers = family == "wgmma" and choices.chance(0.5)
    return AtomTiling(mma, (m, n, k), (first, second, third), (along_m, along_n, along_k), in_registers)


def _permutation(choices: Choices, atom: int, atoms: int) -> Any:
    if not choices.chance(0.6):
        return None
    repeats = choices.pick((1, 2, 3, 4))
    if not choices.chance(0.6):
        return atom * atoms * repeats
    factors = [factor for extent in (atom, atoms, repeats) for factor in _twos_and_rest(extent)] or [1]
    layout = _flat(packed(choices, [math.prod(run) for run in choices.runs(factors, 0.4)]))
    return layout.shape, layout.stride


def _twos_and_rest(extent: int) -> list[int]:
    return [2, *_twos_and_rest(extent // 2)] if extent % 2 == 0 else [extent] * (extent > 1)


def _require_whole_atoms(extents: list[int], values: int) -> None:
    require_divisible([*extents, 1], [(values, 1), (-(-math.prod(extents) // values), values)])


def _require_small(tiling: AtomTiling, operand: str, tiles: list[int]) -> None:
    share = tiling.atom_share(operand)
    if (
        share[..., 0].size * math.prod([*tiling.warps, *tiling.repeats(operand, tiling.tile), *tiles])
        > MOST_ELEMENTS
    ):
        raise IllegalError("too many points")


def _facts(case: PartitionCase, outcome: Outcome) -> dict[str, Any]:
    """Those of the tiled MMA, if the case has one."""
    arguments = case.arguments[isinstance(case.arguments[0], CopyAtom) :]
    if not isinstance(arguments[0], str):
        return {}
    atom, warps, permutation, *rest = arguments
    return {
        "mma": atom,
        "atom_shape": tuple(map(int, re.findall(r"m(\d+)n(\d+)k(\d+)", atom)[0])),
        "warps": warps.flat,
        "permutation": [mode.flat if isinstance(mode, Layout) else mode for mode in permutation],
        "operand": rest[0] if case.operation == "retile" else case.operation[-1],
    }


def _traits(case: PartitionCase) -> Iterator[str]:
    yield case.operation
    if isinstance(atom := case.arguments[0], CopyAtom) and atom.kind.endswith("matrix"):
        yield from ["matrices", *["transposed"] * atom.transpose]
    if facts := _facts(case, Outcome("")):
        yield from ["wgmma"] * facts["mma"].startswith("wgmma")
        yield from ["warps along K"] * (facts["warps"][2][0] > 1)
        yield from ["permuted"] * any(isinstance(mode, list) for mode in facts["permutation"])


MMA = Method(MMA_OPERATIONS, draw_mma, traits=_traits, facts=_facts, shows_case=True)
COPY = Method(COPY_OPERATIONS, draw_copy, traits=_traits, facts=_facts, shows_case=True)
