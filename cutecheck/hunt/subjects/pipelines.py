"""Random TMA + WGMMA pipelines, and problems for them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from cutecheck.cases.gemm.strided_pipeline import INTERLEAVED, StridedPipelineCase
from cutecheck.hunt.choices import Choices
from cutecheck.hunt.findings import Outcome
from cutecheck.hunt.method import Method, by_checks
from cutecheck.oracle.algebra import IllegalError
from cutecheck.oracle.shared_memory import SWIZZLES
from kernels.gemm.pipeline import Pipeline

SHARED_BYTES = 220 * 1024  # of 227 KiB, which leaves room for the barriers and the alignment
ACCUMULATORS = 128 * 256  # more would leave a block too few registers


def draw_pipeline(choices: Choices, operation: str) -> StridedPipelineCase:
    majors, swizzle = (choices.pick(("k", "mn")), choices.pick(("k", "mn"))), choices.pick(SWIZZLES)
    # The contiguous side of a tile is made of whole lines of the swizzle.
    line = max(swizzle, 16) // 2
    n_unit, k_unit = line if majors[1] == "mn" else 8, max(16, line if "k" in majors else 0)
    m = choices.pick((64, 64, 128, 128, 192, 256))
    n = n_unit * (1 + choices.below(choices.pick((64, 128, 256)) // n_unit))
    k, stages = k_unit * (1 + choices.below(min(4, 128 // k_unit))), 1 + choices.below(6)
    if 2 * (m + n) * k * stages > SHARED_BYTES or m * n > ACCUMULATORS // (1 if m <= 128 else 2):
        raise IllegalError("the tile does not fit a block")
    kernel = Pipeline((m, n, k), stages, choices.pick(("f16", "bf16")), majors, swizzle)
    problem = (
        1 + choices.below(4),
        _extent(choices, m, 3),
        _extent(choices, n, 3),
        _extent(choices, k, 2 * stages + 2),
    )
    a, b, d = (choices.pick((0, 0, 1, 5, 64, INTERLEAVED)) for _ in range(3))
    broadcast = choices.pick(("", "", "", "a", "b", "ab"))
    return StridedPipelineCase(
        kernel, problem, broadcast, dynamic=not choices.chance(0.3), batch_gaps=(a, b, d)
    )


def _extent(choices: Choices, side: int, most_tiles: int) -> int:
    """Some whole tiles, then one that is full, nearly empty, nearly full, or anything."""
    whole = side * choices.below(most_tiles)
    return whole + (choices.pick((1, side - 1, 1 + choices.below(side))) if choices.chance(0.75) else side)


def _facts(case: StridedPipelineCase, outcome: Outcome) -> dict[str, Any]:
    kernel = {name: getattr(case.kernel, name) for name in ("tile", "stages", "inputs", "majors", "swizzle")}
    operands = {x.name: {"shape": x.shape, "strides": x.strides} for x in case.operands()[:3]}
    return kernel | {"problem": case.problem, "dynamic": case.dynamic, "operands": operands}


def _traits(case: StridedPipelineCase) -> Iterator[str]:
    yield from ["MN-major"] * ("mn" in case.kernel.majors)
    yield from ["broadcast"] * bool(case.broadcast)
    yield from ["static"] * (not case.dynamic)
    yield from ["gaps between batches"] * any(case.batch_gaps)


# The DSL may cut an odd tile into any boxes, so only the values are claimed.
PIPELINE = Method(
    ("pipeline",),
    draw_pipeline,
    judge=partial(by_checks, depths=["run"]),
    seconds_to_hang=60,
    traits=_traits,
    facts=_facts,
    shows_case=True,
)
