"""Rows of several calls in turn. Each is a whole protocol, which ends if its PTX is right."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from cutecheck.cases.intrinsics.draws import Draw
from cutecheck.cases.intrinsics.row import Reference, Row
from cutecheck.oracle.intrinsics.threads import Thread


class Action(NamedTuple):
    source: str
    ptx: str


def protocol(
    function: str,
    types: str,
    actions: Sequence[Action],
    right: Reference | None,
    *draws: Draw | None,
    **rest: Any,
) -> Row:
    source, ptx = ", ".join(x.source for x in actions), "; ".join(x.ptx for x in actions)
    subject = function if "." in function else f"arch.{function}"
    return Row(source, types, ptx, right, draws, **{"subject": subject, "needs": "sm_90", **rest})


def init(count: Any = 1) -> Action:
    return Action(f"arch.mbarrier_init(m, {count})", f"mbarrier.init.shared.b64 [m], {count}")


def wait(phase: Any = 0) -> Action:
    ptx = f"again: mbarrier.try_wait.parity.shared.b64 done, [m], {phase}; @!done bra again"
    return Action(f"arch.mbarrier_wait(m, {phase})", ptx.replace("again", f"again{phase}"))


def poll(result: str, phase: Any = 0, kind: str = "try") -> Action:
    ptx = f"mbarrier.{kind}_wait.parity.shared.b64 {result}, [m], {phase}"
    return Action(f"arch.mbarrier_{kind}_wait(m, {phase})", ptx)


def read(pointer: str, result: str = "x0") -> Action:
    return Action(f"cute.make_tensor({pointer}, 1)[0]", f"ld.shared.b32 {result}, [{pointer}]")


def handed_over(thread: Thread) -> list[Any]:
    """What the same lane of the other warp wrote, and the thread's own cell."""
    return [thread.partner(32)[0], thread.inputs[0]]


WRITE = Action("cute.make_tensor(s, 1).__setitem__(0, a)", "st.shared.b32 [s], a")
ARRIVE = Action("arch.mbarrier_arrive(m)", "mbarrier.arrive.shared.b64 _, [m]")
INIT_FENCE = Action("arch.mbarrier_init_fence()", "fence.mbarrier_init.release.cluster")
CLUSTER_WAIT = Action("arch.cluster_wait()", "barrier.cluster.wait")
CLUSTER_MEETS = [Action("arch.cluster_arrive()", "barrier.cluster.arrive"), CLUSTER_WAIT]
ASYNC_COPY = Action(
    "copy_cell(cute.nvgpu.cpasync.CopyG2SOp(), p, s)", "cp.async.ca.shared.global [s], [p], 16, 16"
)
BULK_COMMIT = Action("arch.cp_async_bulk_commit_group()", "cp.async.bulk.commit_group")
ELECTED = "elect.sync _|one, -1; @one "


def other_block(_: Any, thread: int) -> int:
    return thread // 64 % 2 ^ 1
