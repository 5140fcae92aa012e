"""The compiler may take nothing for granted that a legal launch can make false."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from cutecheck.cases.calling.launches import BLOCK_LIMITS, GRID_LIMITS
from cutecheck.cases.calling.routes import bug_that_gives
from cutecheck.cases.language.program import jitted
from cutecheck.cases.language.regions import RUN_TIME, region
from cutecheck.check.kinds.questions import CompilingQuestions, Question, QuestionCase
from cutecheck.host.dsl import spelled_target
from cutecheck.host.gpu import machine
from cutecheck.standalone.assumptions import (
    decided_comparisons,
    long_loop_is_skippable,
    widest_access_at_offset,
)

LARGEST_CLUSTER = 16  # on Hopper
LIMITS = {
    "thread_idx": BLOCK_LIMITS,
    "block_dim": BLOCK_LIMITS,
    "block_idx": GRID_LIMITS,
    "grid_dim": GRID_LIMITS,
    "lane_idx": (32,),
    "warp_idx": (32,),
}
CLUSTER_LIMITS = {
    "cluster_idx": GRID_LIMITS,
    "cluster_dim": GRID_LIMITS,
    "block_in_cluster_idx": (LARGEST_CLUSTER,) * 3,
    "block_in_cluster_dim": (LARGEST_CLUSTER,) * 3,
    "block_idx_in_cluster": (LARGEST_CLUSTER,),
    "cluster_size": (LARGEST_CLUSTER,),
}
MARK = 1_234_567  # it finds a loop in the PTX
STEP = f"x = x * x + {MARK}"  # no formula can stand in for a loop of these
# The bounds are constants: a loop's own test for no trips would pass for the region's branch.
LONG_LOOPS = {
    "for": f"for i in range(2**30):\n    {STEP}",
    "down": f"for i in range(2**30, 0, -1):\n    {STEP}",
    "unroll": f"for i in cutlass.range(2**30, unroll=4):\n    {STEP}",
    "while": f"i = Int32(0)\nwhile i < 2**30:\n    i += 1\n    {STEP}",
}
SPACES = {  # each makes `cells`, aligned to 16 bytes or more
    "rmem": ["cells = cute.make_rmem_tensor(16, Int32)", "cells.fill(Int32(word))", "cells[word >> 4] = 7"],
    "gmem": [
        "start = cute.make_ptr(Int32, word, cute.AddressSpace.gmem, assumed_align=16)",
        "cells = cute.make_tensor(start, cute.make_layout(16))",
    ],
}
VIEWS = {
    "stride": "cells.iterator, cute.make_layout((2, 2), stride=(n, 1))",
    "offset": "cells.iterator + n, cute.make_layout(4)",
}
ACCESSES = {
    "load": ["loaded = view.load()", "return [loaded[i] for i in (0, 1, 2, 3)]"],
    "store": ["view.fill(Int32(word >> 2))", "return [cells[word >> 8]]"],
}


def _target(needs: str = "sm_80") -> str:
    return spelled_target(machine().target_for(needs))


def limit_questions(limits: dict[str, tuple[int, ...]], needs: str) -> Iterator[Question]:
    """An index or an extent can have either end of its range, so no comparison with one is a constant."""
    has_cluster = needs == "sm_90"
    for name, extents in limits.items():
        least = int("idx" not in name)
        ends = [(axis, end) for axis, extent in enumerate(extents) for end in (least, least + extent - 1)]
        lost = [f"[{axis}] == {extent} is False" for axis, extent in enumerate(extents)]
        bugs = [bug_that_gives("largest_extent_ruled_out", lost)] * (name in ("block_dim", "grid_dim"))
        yield Question(name, (_target(needs), name, ends, has_cluster), [], bugs=bugs)


def loop_questions() -> Iterator[Question]:
    """A region that is not entered takes no time. A launch would show that only by not ending."""
    pairs = [*product(RUN_TIME, ["for"]), *product(["if"], LONG_LOOPS)]
    for outer, inner in dict.fromkeys(pairs):
        body = region(outer, LONG_LOOPS[inner], other="x += 1")
        source = jitted("x: Int64", "n = Int32(x)", body, "return [x]")
        is_hoisted = outer in ("if", "else", "elif") and inner != "while"
        bugs = [bug_that_gives("loop_in_untaken_branch_runs", False)] * is_hoisted
        yield Question(f"{inner}-in-{outer}", (_target(), source, MARK), True, bugs=bugs)


def alignment_questions() -> Iterator[Question]:
    """Of a view that may start at any Int32, no access is wider than one."""
    for space, *form in product(SPACES, VIEWS, ("Int32", "Int64"), ACCESSES):
        view, number, access = form
        viewing = f"n = {number}(word >> 16)", f"view = cute.make_tensor({VIEWS[view]})"
        source = jitted("word: Int64", *SPACES[space], *viewing, *ACCESSES[access])
        bugs = [bug_that_gives("rows_loaded_as_aligned", 8)] * (form == ["stride", "Int64", "load"])
        yield Question("-".join([space, *form]), (_target(), source), 4, bugs=bugs)


ASSUMPTION_CASES = [
    QuestionCase(
        decided_comparisons,
        "limits",
        "launches",
        CompilingQuestions,
        partial(limit_questions, LIMITS, "sm_80"),
    ),
    QuestionCase(
        decided_comparisons,
        "cluster-limits",
        "launches",
        CompilingQuestions,
        partial(limit_questions, CLUSTER_LIMITS, "sm_90"),
        card="sm_90",
    ),
    QuestionCase(long_loop_is_skippable, "loops", "control flow", CompilingQuestions, loop_questions),
    QuestionCase(
        widest_access_at_offset, "alignment", "tensor views", CompilingQuestions, alignment_questions
    ),
]
