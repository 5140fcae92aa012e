"""Each way to put a block under control flow. As `n` goes from 0 to 3, each arm is taken."""

from cutecheck.cases.language.program import filled

RUN_TIME = {
    "if": "if {n} > 0:\n    BODY",
    "else": "if {n} == 1:\n    OTHER\nelse:\n    BODY",
    "elif": "if {n} == 0:\n    OTHER\nelif {n} != 2:\n    BODY\nelse:\n    OTHER\n    OTHER",
    "for": "for {i} in range({n}):\n    BODY",
    "while": "{i} = Int32(0)\nwhile {i} < {n}:\n    {i} += 1\n    BODY",
}
OTHER_RUN_TIME = {
    "then": "if {n} > 1:\n    BODY\nelse:\n    OTHER",
    "down": "for {i} in range({n}, 0, -1):\n    BODY",
    "unroll": "for {i} in cutlass.range({n}, unroll=2):\n    BODY",
}
# Tracing `1 // 0` raises, so it marks an arm that must not be traced.
TRACE_TIME = {
    "const_if": "if cutlass.const_expr(2 > 1):\n    BODY\nelse:\n    1 // 0",
    "const_else": "if cutlass.const_expr(2 < 1):\n    1 // 0\nelse:\n    BODY",
    "const_for": "for {i} in cutlass.range_constexpr(2):\n    BODY",
    "const_while": "{i} = 0\nwhile cutlass.const_expr({i} < 2):\n    {i} += 1\n    BODY",
    "tuple_for": "for {i} in ({n}, {n} + 4):\n    BODY",
}
REGIONS = RUN_TIME | OTHER_RUN_TIME | TRACE_TIME


def region(kind: str, body: str, other: str = "pass", n: str = "n", i: str = "trip") -> str:
    """`other` goes in the arms that don't hold the body, and `i` names a loop's counter.

    >>> print(region("else", "x += 1"))
    if n == 1:
        pass
    else:
        x += 1
    """
    return filled(REGIONS[kind].format(n=n, i=i), BODY=body, OTHER=other)


def has_counter(kind: str) -> bool:
    return "{i}" in REGIONS[kind]
