"""Any legal identifier may name a variable or a loop's index."""

from collections.abc import Iterator, Sequence
from typing import Any

from cutecheck.cases.language.program import EVERY_RELEASE, REFUSED, WRONG, Program, jitted
from cutecheck.check.claim import ExpectedBug
from cutecheck.check.presence import is_installed

GROUPS = {
    "plain": "x X x1 lambda_ match case " + "long" * 80,
    "underscores": "__ _x __x __x__ x_ _0",
    "non_ascii": "é π 変数 \N{LATIN SMALL LIGATURE FI}n данные",
    "builtins": "abs len int float sum print list tuple zip id isinstance getattr super",
    "rewritten_builtins": "min max any all bool exec eval",
    "dsl_words": "cute jit kernel const_expr range_constexpr printf loc ip ir scf arith",
    "plumbing_words": "start stop step offset func args kwargs write_args then_block iv value",
    "self": "self cls",
    "range": "range",
    "underscore": "_",
}
# The names that the DSL makes up, with the releases on which each is known to clash. N is any small number.
MADE_UP = {
    **dict.fromkeys(["start_N", "stop_N", "step_N", "offset_N", "isNegative_N"], EVERY_RELEASE),
    **dict.fromkeys(["start_ori_N", "stop_ori_N", "step_ori_N"], EVERY_RELEASE),
    **dict.fromkeys(["if_region_N", "while_region_N", "locals", "self yield_self"], EVERY_RELEASE),
    **dict.fromkeys(["ifexp_then_block_N", "ifexp_else_block_N"], ">=4.4"),
    **dict.fromkeys(["elif_region_N", "then_block_N", "else_block_N", "pred_N"], ""),
    **dict.fromkeys(["loop_body_N", "while_before_block_N", "while_after_block_N"], ""),
    **dict.fromkeys(["type", "pred other"], "<4.4"),
    "_dsl_for_iter_N": ">=4.9",
}
ROWS = tuple((n,) for n in range(4))

CLASH = (ExpectedBug("generated_names_clash", WRONG), ExpectedBug("generated_names_clash", REFUSED))
BUILTIN_INDEX = ExpectedBug("builtin_named_index_refused", REFUSED + ".*lineno")
EXCEPTIONS: dict[str, dict[str, Any]] = {
    "underscore.variables": {"refusable_on": EVERY_RELEASE},  # its error says that `_` can't be read
    "underscore.indices": {"refusable_on": EVERY_RELEASE},
    "self.variables": {"refusable_on": "<4.4"},
    "rewritten_builtins.variables": {"refusable_on": "<4.4"},
    "rewritten_builtins.indices": {"bugs": (BUILTIN_INDEX,)},
}


def identifiers() -> Iterator[Program]:
    for group, names in GROUPS.items():
        for role, source in (("variables", _as_variables), ("indices", _as_indices)):
            name = f"{group}.{role}"
            yield Program(name, source(names.split()), ROWS, **EXCEPTIONS.get(name, {}))


def made_up_identifiers() -> Iterator[Program]:
    for spelled, releases in MADE_UP.items():
        names = [f"{spelled[:-1]}{number}" for number in range(12)] if "_N" in spelled else spelled.split()
        bugs = CLASH if releases and is_installed(releases) else ()
        yield Program(spelled.replace(" ", "_and_"), _as_variables(names), ROWS, bugs=bugs)


def _as_variables(names: Sequence[str]) -> str:
    """They live through one statement of each kind, which is enough for a name that it makes to clash."""
    first, last = names[0], names[-1]
    return jitted(
        "n: Int32",
        *(f"{name} = n + {10 * place}" for place, name in enumerate(names, 1)),
        "count = n",
        "for down in cutlass.range(n, 0, -1):",
        *(f"    {name} += down" for name in names),
        f"if n == 0:\n    {first} += 100",
        f"elif n == 1:\n    {last} += 200",
        f"else:\n    {first}, {last} = {last}, {first}",
        f"while count < 3:\n    count += 1\n    {last} += {first}",
        f"for item in (1, 2):\n    count += {first} if n > item else {last}",
        f"return count, {', '.join(names)}",
    )


def _as_indices(names: Sequence[str]) -> str:
    loops = [
        f"for {name} in cutlass.range({'n, 0, -1' if place % 2 else 'n'}):\n    trace = trace * 31 + {name}"
        for place, name in enumerate(names)
    ]
    return jitted("n: Int32", "trace = n", *loops, "return (trace,)")
