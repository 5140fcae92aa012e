"""Whom each block of a cluster signals in Blackwell's pipelines, and as it frees tensor memory.

The rules are those of C++ CUTLASS's sm100 pipelines. Blocks count through a pair, then along M, then along N.
The first block of a pair issues the MMA, so it waits for both blocks' data and signals for both.
"""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

from cutecheck.check.kinds.questions import CompilingQuestions, Question, QuestionCase
from cutecheck.oracle.intrinsics.threads import Launch
from cutecheck.standalone.signals import handshake_signals, lease_signals
from kernels.blackwell.handshakes import BARRIERS, CONSUMERS, PRODUCERS, STAGE_BYTES, TMEM_SLOT

Signals = list[tuple[Any, ...]]
FULL, EMPTY = BARRIERS + 8, BARRIERS + 24  # of the second of two stages
SETTING_UP = [("init", BARRIERS + 8 * x, count) for x, count in enumerate([PRODUCERS] * 2 + [CONSUMERS] * 2)]
CLUSTERS = [(1, (1, 1)), (2, (1, 1)), (1, (2, 3)), (2, (3, 2))]


def turn(kind: str, ctas: int, mmas: tuple[int, int], shared: tuple[int, int], block: int) -> Signals:
    places = [(m, n) for n in range(mmas[1]) for m in range(mmas[0]) for _ in range(ctas)]
    pair = [other for other, place in enumerate(places) if place == places[block]]
    # Those of one M load A for each other, and those of one N load B.
    writers = [
        other
        for other, place in enumerate(places)
        if any(is_shared and x == own for is_shared, x, own in zip(shared, place, places[block], strict=True))
    ]
    steps: dict[str, tuple[Signals, tuple[Any, ...]]] = {
        "PipelineTmaUmma": (
            [("expect", FULL, STAGE_BYTES)] * (block == pair[0]),
            ("commit", EMPTY, ctas, writers),
        ),
        "PipelineAsyncUmma": ([("arrive", FULL, 1, pair[:1])], ("commit", EMPTY, ctas, pair)),
        "PipelineUmmaAsync": ([("commit", FULL, ctas, pair)], ("arrive", EMPTY, 1, pair[:1])),
    }
    filled, drained = steps[kind]
    return [*SETTING_UP, ("wait", EMPTY, 1), *filled, ("wait", FULL, 0), drained]


def handshake_questions(kind: str) -> Iterator[Question]:
    setups = [(*cluster, (1, 1)) for cluster in CLUSTERS]
    setups += [(2, (2, 2), shared) for shared in ((1, 0), (0, 1)) if "Tma" in kind]
    for ctas, mmas, shared in setups:
        cluster = (ctas * mmas[0], mmas[1], 1)
        launch = Launch(cluster, (32, 1, 1), cluster)
        operands = "A" * shared[0] + "B" * shared[1]
        for block in range(cluster[0] * cluster[1]):
            yield Question(
                f"cta{ctas}-{cluster[0]}x{cluster[1]}-{operands}-block{block}",
                ((kind, ctas, mmas, shared), launch.special_registers(32 * block)),
                turn(kind, ctas, mmas, shared, block),
            )


def lease(ctas: int, columns: int, block: int) -> Signals:
    """Neither block of a pair frees until every lane of the other's warp has come as far."""
    is_pair = ctas == 2
    return [
        *[("init", BARRIERS, 32)] * is_pair,
        ("alloc", TMEM_SLOT, columns, ctas),
        ("relinquish_alloc_permit", ctas),
        *[("arrive", BARRIERS, 1, [block ^ 1]), ("wait", BARRIERS, 0)] * is_pair,
        ("dealloc", TMEM_SLOT, columns, ctas),
    ]


def lease_questions() -> Iterator[Question]:
    launch = Launch((4, 1, 1), (64, 1, 1), (4, 1, 1))
    for ctas, columns, owner in ((1, 32, 0), (1, 512, 1), (2, 64, 1), (2, 256, 0)):
        for block, warp in product(range(4), range(2)):
            yield Question(
                f"cta{ctas}-{columns}columns-block{block}-warp{warp}",
                ((ctas, columns, owner), launch.special_registers(64 * block + 32 * warp)),
                lease(ctas, columns, block) if warp == owner else [],
            )


def _case(witness: Any, name: str, questions: Any) -> QuestionCase:
    return QuestionCase(witness, name, "Blackwell's pipelines", CompilingQuestions, questions, card="sm_100a")


HANDSHAKE_CASES = [
    *(
        _case(handshake_signals, kind, partial(handshake_questions, kind))
        for kind in ("PipelineTmaUmma", "PipelineAsyncUmma", "PipelineUmmaAsync")
    ),
    _case(lease_signals, "TmemAllocator", lease_questions),
]
