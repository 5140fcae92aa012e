"""The barriers, fences and copies of `cutlass.experimental.primitives`."""

from collections.abc import Iterator

from cutecheck.cases.intrinsics.draws import between
from cutecheck.cases.intrinsics.protocols import (
    BULK_COMMIT,
    WRITE,
    Action,
    handed_over,
    other_block,
    protocol,
    read,
    wait,
)
from cutecheck.cases.intrinsics.row import Row, Table, lanewise, nothing
from cutecheck.oracle.intrinsics.threads import Launch

INIT = Action("prims.mbarrier_init(at(m), 1)", "mbarrier.init.shared.b64 [m], 1")
INIT_FENCE = Action("prims.fence_mbarrier_init()", "fence.mbarrier_init.release.cluster")
CLUSTER_WAIT = Action("prims.barrier_cluster_wait()", "barrier.cluster.wait")
CLUSTER_MEETS = [Action("prims.barrier_cluster_arrive()", "barrier.cluster.arrive"), CLUSTER_WAIT]
ASYNC_FENCE = Action(
    "prims.fence_proxy(prims.Proxy.ASYNC_SHARED, space=prims.SharedSpace.shared_cta)",
    "fence.proxy.async.shared::cta",
)
BULK_DONE = [BULK_COMMIT, Action("arch.cp_async_bulk_wait_group(0)", "cp.async.bulk.wait_group 0")]
ALONE = {
    "fence_proxy(prims.Proxy.ASYNC_GLOBAL)": "fence.proxy.async.global",
    "fence_sync_restrict('acquire')": "fence.acquire.sync_restrict::shared::cluster.cluster",
    "fence_sync_restrict('release')": "fence.release.sync_restrict::shared::cta.cluster",
    "griddepcontrol(prims.GridDepAction.WAIT)": "griddepcontrol.wait",
    "griddepcontrol(prims.GridDepAction.LAUNCH_DEPENDENTS)": "griddepcontrol.launch_dependents",
    "barrier_cta_sync()": "barrier.sync 0",
}


def _arrive(options: str = "", qualifiers: str = "", count: str = "") -> Action:
    """What it returns is opaque."""
    source = f"ignored(prims.mbarrier_arrive(at(m){options}))"
    return Action(source, f"mbarrier.arrive{qualifiers}.shared.b64 _, [m]{count}")


def _poll(result: str, phase: int, kind: str = "test") -> Action:
    source = f"prims.mbarrier_wait_parity(at(m), {phase}, prims.MBarrierWait.{kind.upper()})"
    return Action(source, f"mbarrier.{kind}_wait.parity.shared.b64 {result}, [m], {phase}")


def _flips(function: str, first: list[Action], last: Action, after: Action | None = None) -> Row:
    actions = [*first, _poll("x0", 0), last, after or _poll("x1", 0)]
    return protocol(
        f"prims.{function}", "s32 -> pred pred", actions, lambda _: [False, True], between(1, 999)
    )


def _mbarriers() -> Iterator[Row]:
    yield _flips("mbarrier_init", [INIT, INIT_FENCE], _arrive())
    counted = Action("prims.mbarrier_init(at(m), a)", "mbarrier.init.shared.b64 [m], a")
    yield _flips("mbarrier_arrive", [counted], _arrive(", count=a", count=", a"))
    loosely = _arrive(", scope=prims.MemScope.CLUSTER, relaxed=True", ".relaxed.cluster")
    yield _flips("mbarrier_arrive", [INIT], loosely)
    yield _flips("mbarrier_wait_parity", [INIT], _arrive(), _poll("x1", 0, "try"))
    for options, qualifiers in (("", ""), (", scope=prims.MBarrierScope.CLUSTER", ".cluster")):
        source = f"prims.mbarrier_try_wait_parity(at(m), 0{options})"
        timed = Action(source, f"mbarrier.try_wait.parity{qualifiers}.shared.b64 x1, [m], 0")
        yield _flips("mbarrier_try_wait_parity", [INIT], _arrive(), timed)
    expect = Action(
        "ignored(prims.mbarrier_arrive_expect_tx(at(m), a))", "mbarrier.arrive.expect_tx.shared.b64 _, [m], a"
    )
    complete = Action("prims.mbarrier_complete_tx(at(m), a)", "mbarrier.complete_tx.shared.b64 [m], a")
    yield _flips("mbarrier_arrive_expect_tx", [INIT, expect], complete)
    remote = Action(
        "prims.mbarrier_arrive(prims.mapa(at(m), a), scope=prims.MemScope.CLUSTER)",
        "mapa.shared::cluster.u32 r, m, a; mbarrier.arrive.cluster.shared::cluster.b64 _, [r]",
    )
    yield protocol(
        "prims.mapa", "s32", [INIT, INIT_FENCE, *CLUSTER_MEETS, remote, wait()], nothing, other_block
    )


def _copies() -> Iterator[Row]:
    """The threads' cells in shared memory start as copies of those in global memory, and end up there."""
    for modifier in ("ca", "cg"):
        copy = Action(
            f"prims.cp_async_shared_global(at(s), at(p), 16, {modifier!r})",
            f"cp.async.{modifier}.shared.global [s], [p], 16",
        )
        done = Action(
            "arch.cp_async_commit_group(), arch.cp_async_wait_group(0)",
            "cp.async.commit_group; cp.async.wait_group 0",
        )
        actions = [WRITE, copy, done, read("s")]
        yield protocol("prims.cp_async_shared_global", "s32 -> s32 @ s32", actions, lambda t: t.inputs[1])
    landed = Action("cute.make_tensor(p, 1)[0]", "ld.global.b32 x0, [p]")
    store = Action(
        "prims.cp_async_bulk_global_shared_cta(at(p), at(s), 16)",
        "cp.async.bulk.global.shared.bulk_group [p], [s], 16",
    )
    actions = [WRITE, ASYNC_FENCE, store, *BULK_DONE, landed]
    yield protocol(
        "prims.cp_async_bulk_global_shared_cta", "s32 -> s32 @ s32", actions, lanewise(lambda a, *_: [a, a])
    )
    function = "prims.cp_reduce_async_bulk_global_shared_cta"
    reduce = Action(
        f"{function}(at(p), at(s), 16, op=prims.CpReduceOp.MAX, type=prims.CpReduceType.S32)",
        "cp.reduce.async.bulk.global.shared.bulk_group.max.s32 [p], [s], 16",
    )
    actions = [WRITE, ASYNC_FENCE, reduce, *BULK_DONE, landed]
    yield protocol(function, "s32 -> s32 @ s32", actions, lanewise(lambda a, old, *_: [max(a, old), a]))


def _rows() -> Iterator[Row]:
    yield from (Row(f"prims.{source}", "", ptx, nothing, needs="sm_90") for source, ptx in ALONE.items())
    named = Action("prims.barrier_cta_sync(3, thread_count=64)", "barrier.sync 3, 64")
    yield protocol("prims.barrier_cta_sync", "s32 -> s32 @ s32", [WRITE, named, read("n")], handed_over)
    yield Row("prims.barrier_cta_arrive(2, 64)", "", "barrier.arrive 2, 64", None, needs="sm_90")
    yield protocol(
        "prims.barrier_cluster_arrive", "s32 -> s32 @ s32", [WRITE, *CLUSTER_MEETS, read("n")], handed_over
    )
    relaxed = Action("prims.barrier_cluster_arrive_relaxed()", "barrier.cluster.arrive.relaxed")
    yield protocol("prims.barrier_cluster_arrive_relaxed", "", [relaxed, CLUSTER_WAIT], nothing)
    for action, count in (("increase", 232), ("decrease", 40)):
        source = f"prims.setmaxregister({count}, prims.SetMaxRegisterAction.{action.upper()})"
        yield Row(source, "", f"setmaxnreg.{action[:3]}.sync.aligned.u32 {count}", None, needs="sm_90a")
    yield from (*_mbarriers(), *_copies())


PRIMITIVE_BARRIERS = Table(
    "primitive_barriers",
    list(_rows()),
    Launch(cluster=(2, 1, 1)),
    waits=True,
)
