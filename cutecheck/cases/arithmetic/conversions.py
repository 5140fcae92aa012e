"""The tables of conversions between the types that the host has too."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

from cutecheck.cases.arithmetic.cells import Argument, Cell
from cutecheck.cases.arithmetic.operators import LITERALS
from cutecheck.cases.arithmetic.table import Table
from cutecheck.oracle.scalars.edges import conversion_edges, edges
from cutecheck.oracle.scalars.types import BOOLEAN, TYPES

PAIRS = list(itertools.product(TYPES.values(), repeat=2))
LENGTHS = (1, 2, 3, 4, 8)


def cast_cells(source: str, form: str, lengths: tuple[int, ...] = ()) -> Iterator[Cell]:
    """With several lengths, the pairs take them in turn."""
    shapes: Any = itertools.cycle([(length,) for length in lengths] or [None])
    for (own, target), shape in zip(PAIRS, shapes, strict=False):
        values = edges(own) if form == "constant" else conversion_edges(own)
        yield Cell(source.format(target), (Argument(own.name, form, shape, values),))


def emitted_cells() -> Iterator[Cell]:
    """The constant is chosen at run time, so that the compiler has to narrow it."""
    for target in TYPES.values():
        literals = {
            **LITERALS,
            "Float32": (*LITERALS["Float32"], *conversion_edges(TYPES["Float64"])[-40::3]),
        }
        for name, values in literals.items():
            arguments = Argument("Boolean", values=(True,)), Argument(name, "literal", values=values)
            yield Cell(
                f"{target}(b) if a else c", (*arguments, Argument(target.name, values=edges(target)[:1]))
            )


def chain_cells(is_full: bool) -> Iterator[Cell]:
    """A compiler likes to fold two casts into one. The sample has each pair as either step."""
    types = list(TYPES.values())
    for (first, own), (second, middle) in itertools.product(enumerate(types), repeat=2):
        sample = [own, types[(first + second + 1) % len(types)]]
        sample += [TYPES["Float32"], TYPES["BFloat16"]] * (middle.width > 16 and middle.is_float)
        for last in types if is_full else dict.fromkeys(sample):
            is_tensor = (first + second) % 4 == 0 and BOOLEAN not in (middle, last)
            argument = Argument(own.name, shape=(2,) if is_tensor else None, values=conversion_edges(own))
            yield Cell(f"a.to({middle}).to({last})", (argument,))


def bitcast_cells() -> Iterator[Cell]:
    for own, target in PAIRS:
        if BOOLEAN in (own, target):
            continue
        source = f"a.bitcast({target})"
        if own.width == target.width:
            yield from (Cell(source, (Argument(own.name, form),)) for form in ("run-time", "constant"))
        shape = (max(target.width // own.width, 1) * (1 if own.width != target.width else 2),)
        yield Cell(source, (Argument(own.name, shape=shape),), is_elementwise=False)


def _table(name: str, cells: Any) -> Table:
    return Table(None, name, "conversions", cells)


CONVERSION_TABLES = [
    _table("run_time.to", partial(cast_cells, "a.to({})", "run-time")),
    _table("run_time.constructor", partial(cast_cells, "{}(a)", "run-time")),
    _table("folded.to", partial(cast_cells, "a.to({})", "constant")),
    _table("literal.constructor", emitted_cells),
    _table("tensor.to", partial(cast_cells, "a.to({})", "run-time", LENGTHS)),
    _table("chains", partial(chain_cells, False)),
    _table("bitcasts", bitcast_cells),
]
FULL_CONVERSION_TABLES = [
    *(_table(f"tensor.to.x{n}", partial(cast_cells, "a.to({})", "run-time", (n,))) for n in (2, 7)),
    _table("chains.every_triple", partial(chain_cells, True)),
]
