"""A launch's grid, block, cluster, shared memory, stream and arguments, as CUDA and the kernel get them."""

import operator
from collections.abc import Iterator
from functools import partial
from typing import Any

from cutecheck.cases.calling.routes import bug_that_gives, on_routes
from cutecheck.check.kinds.questions import GpuQuestions, HostQuestions, Question, QuestionCase
from cutecheck.check.presence import is_installed
from cutecheck.host.dsl import spelled_target
from cutecheck.host.gpu import machine
from cutecheck.standalone.calling.launches import launch_requested, launch_seen

Launches = dict[str, dict[str, Any]]
BLOCKS, LARGE, STREAM = 6, -(2**62) - 5, 0x7F12_3456_789A
BLOCK_LIMITS, GRID_LIMITS = (1024, 1024, 64), (2**31 - 1, 65_535, 65_535)  # the PTX manual's %ntid, %nctaid
MOST_SHARED = 99 * 1024  # on every supported card
SHAPES: Launches = {  # None is an extent that comes at run time
    "three-axes": {"grid": (2, 3, 5), "block": (8, 4, 2)},
    "short-tuples": {"grid": (None,), "block": (33, 3)},
    "run-time-grid": {"grid": (1, None, None), "block": (1, 1, 64), "smem": 24},
    "largest-block": {"grid": (2, 1, 1), "block": (1024, 1, 1), "smem": MOST_SHARED},
    "tall-grid": {"grid": (1, 65_535, 1), "block": (1, 1, 1)},
    "wide-grid": {"grid": (70_000, 1, 1), "block": (1, 1, 1), "smem": 48 * 1024 + 8},
    "allocated": {"grid": (1, 1, 1), "block": (64, 1, 1), "allocated": 70_000},
    "more-than-allocated": {"grid": (1, 1, 1), "block": (64, 1, 1), "allocated": 1024, "smem": 2048},
}
HOPPER_SHAPES: Launches = {
    "cluster": {"grid": (4, None, 1), "block": (32, 1, 1), "cluster": (4, 2, 1)},
    "cluster-along-z": {"grid": (1, 2, None), "block": (32, 1, 1), "cluster": (1, 1, 3)},
    "dependent": {"grid": (2, 1, 1), "block": (32, 1, 1), "use_pdl": True},
}
COOPERATIVE: Launches = {"cooperative": {"grid": (2, 1, 1), "block": (32, 1, 1), "cooperative": True}}


def whole_shape(options: dict[str, Any], name: str) -> list[int]:
    return [extent or BLOCKS for extent in (*options[name], 1, 1)[:3]]


def shared_bytes(options: dict[str, Any]) -> int:
    return int(options.get("smem", options.get("allocated", 0)))


def requested_questions(launches: Launches, needs: str) -> Iterator[Question]:
    target = spelled_target(machine().target_for(needs))
    for name, options in launches.items():
        right: dict[str, Any] = {part: whole_shape(options, part) for part in ("grid", "block")}
        right |= {"smem": shared_bytes(options), "stream": STREAM}
        right |= {"cluster": list(options["cluster"])} if "cluster" in options else {}
        right |= {flag: True for flag in ("cooperative", "use_pdl") if flag in options}
        right["arguments"] = [4096, -3, 2.25, LARGE]
        yield Question(name, (target, options, BLOCKS, LARGE, STREAM), [right])


def seen_questions(launches: Launches, route: str) -> Iterator[Question]:
    for name, options in launches.items():
        shape = [*whole_shape(options, "grid"), *whole_shape(options, "block")]
        report = [*shape, -3, 9, LARGE, shared_bytes(options)]
        # Only from 4.8 does the bug reach this kernel, which then does nothing.
        is_largest = any(map(operator.eq, options["block"], BLOCK_LIMITS)) and is_installed(">=4.8")
        bugs = [bug_that_gives("largest_extent_ruled_out", ([0] * 10, False, [0] * 10))] * is_largest
        yield Question(name, (route, options, BLOCKS, LARGE), (report, False, report), bugs=bugs)


def requested(name: str, launches: Launches, card: str, **options: Any) -> QuestionCase:
    questions = partial(requested_questions, launches, card)
    return QuestionCase(launch_requested, name, "launches", HostQuestions, questions, card=card, **options)


REQUESTED_CASES = [
    requested("shapes", SHAPES, "sm_80"),
    requested("hopper", HOPPER_SHAPES, "sm_90"),
    requested("cooperative", COOPERATIVE, "sm_80", since=("4.4.0", "cooperative launch")),
]
SEEN_CASES = [
    *on_routes(launch_seen, "shapes", "launches", partial(seen_questions, SHAPES), kind=GpuQuestions),
    *on_routes(
        launch_seen,
        "hopper",
        "launches",
        partial(seen_questions, HOPPER_SHAPES),
        ["compiled"],
        GpuQuestions,
        card="sm_90",
    ),
]
