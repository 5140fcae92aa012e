"""Regions within regions. Every step is folded into `trace`, so its value tells the whole path taken."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product

from cutecheck.cases.language.program import Program, jitted
from cutecheck.cases.language.regions import has_counter, region

LEVEL_TYPES = ("Int64", "Uint8", "Float64")
COUNTS = {1: (0, 1, 2, 3, 9), 2: (0, 1, 2, 3), 3: (0, 1, 2)}  # of each level's `n`, by the depth


def nestings(outer: str, inner: Collection[str], depth: int, bare: bool = False) -> Iterator[Program]:
    for kinds in product(inner, repeat=depth - 1):
        yield nesting((outer, *kinds), bare)


def nesting(kinds: Sequence[str], bare: bool = False) -> Program:
    """Each level has a variable that only it changes, and one that it binds for the innermost to change.

    In a bare nesting a region is the only statement of the one around it: the DSL rewrites that otherwise.
    """
    levels = range(len(kinds))
    counters = [f"i{level}" for level in levels if has_counter(kinds[level])]
    block = [
        *(f"trace = trace * 31 + {term}" for term in counters or ["1"]),
        "innermost += 0.5",
        *(f"bound{level} += 3" for level in levels[1:] if not bare),
    ]
    for level in reversed(levels):
        other = f"trace = trace * 31 + {level + 2}"
        block = [region(kinds[level], "\n".join(block), other, f"n{level}", f"i{level}")]
        if level and not bare:
            own = f"own{level} += {LEVEL_TYPES[level]}({level})"
            block = [f"bound{level} = trace + {level}", *block, f"trace = trace * 31 + bound{level}", own]
    owned = {f"own{level}": LEVEL_TYPES[level] for level in levels[1:] if not bare}
    source = jitted(
        ", ".join(f"n{level}: Int32" for level in levels),
        "trace, innermost = n0 + 1, Float32(0)",
        *(f"{name} = {dtype}(0)" for name, dtype in owned.items()),
        *block,
        f"return {', '.join(['trace', 'innermost', *owned])}",
    )
    rows = tuple(product(COUNTS[len(kinds)], repeat=len(kinds)))
    return Program(".".join([*kinds, *["bare"] * bare]), source, rows)
