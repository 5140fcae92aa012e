"""Barriers of warps, blocks and clusters, mbarriers, and what they order.

Each row is a whole protocol, which ends if its PTX is right. Every thread has an mbarrier of its own.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from cutecheck.cases.intrinsics.draws import Draw, between, one_of
from cutecheck.cases.intrinsics.row import Reference, Row, Table, keywords, lanewise, nothing
from cutecheck.cases.intrinsics.tables.warp import half_warp
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.intrinsics.threads import Launch, Thread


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


NEEDS_AN_ID = ExpectedBug("arch_barrier_without_id_invalid_ir", "barrier id is missing")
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


def _meeting(function: str, options: str, ptx: str, *draws: Draw, **rest: Any) -> Row:
    actions = [WRITE, Action(f"arch.{function}({options})", ptx), read("n")]
    return protocol(
        function,
        f"s32{' s32' * len(draws)} -> s32 @ s32",
        actions,
        handed_over,
        None,
        *draws,
        needs="sm_80",
        **rest,
    )


def _arrival(options: str, opcode: str, number: int) -> Row:
    """The second warp arrives and the first waits, which makes up the count."""
    arrive = f"arch.barrier_arrive({options}number_of_threads=64)"
    waiting = f"arch.barrier(barrier_id={number}, number_of_threads=64)"
    actions = [
        WRITE,
        Action(f"only_if(b, lambda: {arrive})", f"@b {opcode} {number}, 64"),
        Action(f"only_if(c, lambda: {waiting})", f"@c bar.sync {number}, 64"),
        Action(f"only_if(c, lambda: {read('n').source}, a)", f"mov.b32 x0, a; @c {read('n').ptx}"),
        Action("arch.sync_threads()", "bar.sync 0"),
    ]
    return protocol(
        "barrier_arrive",
        "s32 pred pred -> s32 @ s32",
        actions,
        lambda t: [t.partner(32 * t.inputs[2])[0], t.inputs[0]],
        *(None, lambda _, thread: bool(thread & 32), lambda _, thread: not thread & 32),
        needs="sm_80",
    )


def _alone(source: str, ptx: str, needs: str = "sm_80", right: Reference | None = nothing) -> Row:
    return Row(f"arch.{source}", "", ptx, right, needs=needs)


def _block_barriers() -> Iterator[Row]:
    yield _meeting("sync_threads", "", "bar.sync 0")
    yield _meeting("barrier", "", "bar.sync 0")
    yield _meeting("barrier", "barrier_id=3", "bar.sync 3")
    yield _meeting("barrier", "barrier_id=15, number_of_threads=64", "bar.sync 15, 64")
    yield _meeting("barrier", "barrier_id=b, number_of_threads=c", "bar.sync b, c", one_of(5), one_of(64))
    yield _meeting("barrier", "number_of_threads=64", "bar.sync 0, 64", bugs=[NEEDS_AN_ID])
    yield _meeting("barrier", "aligned=False", "barrier.sync 0")
    yield _meeting("barrier", "barrier_id=2, number_of_threads=64, aligned=False", "barrier.sync 2, 64")
    yield _arrival("barrier_id=4, ", "bar.arrive", 4)
    yield _arrival("barrier_id=6, aligned=False, ", "barrier.arrive", 6)
    yield _alone("barrier_arrive(number_of_threads=64)", "bar.arrive 0, 64", right=None)
    yield _alone("sync_warp()", "bar.warp.sync -1")
    yield Row("arch.sync_warp(a)", "u32", "bar.warp.sync a", nothing, [half_warp])
    yield _alone("nanosleep()", "nanosleep.u32 1000")
    yield _alone("nanosleep(sleep_time=20)", "nanosleep.u32 20")
    yield _alone("griddepcontrol_wait()", "griddepcontrol.wait", "sm_90")
    yield _alone("griddepcontrol_launch_dependents()", "griddepcontrol.launch_dependents", "sm_90")
    # A launch would need a warpgroup, and registers to spare. The tuned GEMM has both.
    for name in ("setmaxregister_increase", "warpgroup_reg_alloc"):
        yield _alone(f"{name}(232)", "setmaxnreg.inc.sync.aligned.u32 232", "sm_90a", None)
    for name in ("setmaxregister_decrease", "warpgroup_reg_dealloc"):
        yield _alone(f"{name}(40)", "setmaxnreg.dec.sync.aligned.u32 40", "sm_90a", None)


def _mbarriers() -> Iterator[Row]:
    def flips(function: str, first: list[Action], last: Action, *draws: Draw) -> Row:
        """Phase 0 must end with the last action, and no sooner. While it lasts, phase 1 counts as over."""
        actions = [*first, poll("x0", 1), last, poll("x1"), wait()]
        return protocol(
            function, f"{'s32 ' * len(draws)}-> pred pred", actions, lambda _: [True, True], *draws
        )

    yield flips("mbarrier_init", [init(2), INIT_FENCE, ARRIVE], ARRIVE)
    yield flips("mbarrier_arrive", [init()], ARRIVE)
    counted = Action("arch.mbarrier_arrive(m, arrive_count=a)", "mbarrier.arrive.shared.b64 _, [m], a")
    yield flips("mbarrier_arrive", [init("a")], counted, between(1, 2**20 - 1))
    relaxed = Action("arch.mbarrier_arrive(m, relaxed=True)", "mbarrier.arrive.relaxed.cta.shared.b64 _, [m]")
    yield flips("mbarrier_arrive", [init()], relaxed)
    yield protocol("mbarrier_wait", "", [init(), wait(1), ARRIVE, wait(0)], nothing)
    tests = [poll(f"x{index}", "a", "test") for index in range(3)]
    phases = [init(), tests[0], ARRIVE, tests[1], wait(), ARRIVE, tests[2]]
    right = lanewise(lambda a: [a == 1, a == 0, a == 1])
    yield protocol("mbarrier_test_wait", "s32 -> pred pred pred", phases, right, between(0, 1))
    yield protocol(
        "mbarrier_try_wait", "s32 -> pred", [init(), poll("x0", "a")], lanewise(bool), between(0, 1)
    )
    maybe = Action("arch.mbarrier_conditional_try_wait(b, m, a)", f"mov.pred x0, 1; @b {poll('x0', 'a').ptx}")
    right = lanewise(lambda a, b: a == 1 or not b)
    yield protocol("mbarrier_conditional_try_wait", "s32 pred -> pred", [init(), maybe], right, between(0, 1))
    by_hand = Action(
        "assembly('mbarrier.complete_tx.shared.b64 [$0], $1;', 'r,r,~{memory}', [m.toint(), a])",
        "mbarrier.complete_tx.shared.b64 [m], a",
    )
    expect = Action("arch.mbarrier_expect_tx(m, a)", "mbarrier.expect_tx.shared.b64 [m], a")
    yield flips("mbarrier_expect_tx", [init(), expect, ARRIVE], by_hand, between(1, 2**20 - 1))
    for relaxes in (None, True):
        both = Action(
            f"arch.mbarrier_arrive_and_expect_tx(m, a{keywords(relaxed=relaxes)})",
            f"mbarrier.arrive.expect_tx{'.relaxed.cta' if relaxes else ''}.shared.b64 _, [m], a",
        )
        yield flips("mbarrier_arrive_and_expect_tx", [init(), both], by_hand, between(1, 2**20 - 1))


def _async_copies() -> Iterator[Row]:
    """The copy puts back what the thread has just overwritten in shared memory."""
    restored = lanewise(lambda _, old, *rest: old)
    commit = Action("arch.cp_async_commit_group()", "cp.async.commit_group")
    for pending in (0, 2):
        group = Action(f"arch.cp_async_wait_group({pending})", f"cp.async.wait_group {pending}")
        actions = [WRITE, ASYNC_COPY, *[commit] * (pending + 1), group, read("s")]
        yield protocol("cp_async_wait_group", "s32 -> s32 @ s32", actions, restored, needs="sm_80")
    signal = Action("arch.cp_async_mbarrier_arrive_noinc(m)", "cp.async.mbarrier.arrive.noinc.shared.b64 [m]")
    actions = [init(), WRITE, ASYNC_COPY, signal, wait(), read("s")]
    yield protocol("cp_async_mbarrier_arrive_noinc", "s32 -> s32 @ s32", actions, restored)
    for pending, reads in ((0, None), (3, None), (1, True), (0, False)):
        source = f"arch.cp_async_bulk_wait_group({pending}{keywords(read=reads)})"
        group = Action(source, f"cp.async.bulk.wait_group{'.read' * bool(reads)} {pending}")
        yield protocol("cp_async_bulk_wait_group", "", [BULK_COMMIT, group], nothing)


def _elections() -> Iterator[Row]:
    """Whatever stands inside `elect_one` must run as it is, in one lane, with no election of its own."""
    count = Action(
        "elected(lambda: assembly('red.global.add.u32 [$0], 1;', 'l', [q.toint()]))",
        f"{ELECTED}red.global.add.u32 [q], 1",
    )
    yield protocol(
        "elect_one", "@ s32", [count], lambda t: [] if t.index else [t.inputs[0] + t.launch.threads // 32]
    )
    copy = "copy_cell(cute.nvgpu.cpasync.CopyBulk{}Op(), {})".format
    landing = "cp.async.bulk.shared::{}.global.mbarrier::complete_tx::bytes [s], [p], 16, [m]".format
    inside = {
        copy("G2S", "p, s, mbar_ptr=m"): (landing("cta"), landing("cluster")),
        copy("S2G", "s, p"): ("cp.async.bulk.global.shared::cta.bulk_group [p], [s], 16",),
        **{x.source: (x.ptx,) for x in (init(), ARRIVE, ASYNC_COPY, BULK_COMMIT)},
    }
    for source, forms in inside.items():
        ptx = tuple(ELECTED + form for form in forms)
        yield Row(f"elected(lambda: {source})", "@ s32", ptx, None, needs="sm_90", subject="arch.elect_one")


BARRIERS = Table("barriers", [*_block_barriers(), *_mbarriers(), *_async_copies(), *_elections()], waits=True)


def other_block(_: Any, thread: int) -> int:
    return thread // 64 % 2 ^ 1


def _clusters() -> Iterator[Row]:
    ready = [init(), INIT_FENCE, *CLUSTER_MEETS]
    remote_read = Action(
        "assembly('ld.shared::cluster.b32 $0, [$1];', '=r,r,~{memory}', "
        "[cutlass.Int32(arch.map_dsmem_ptr(s, b).toint())], cutlass.Int32)",
        "mapa.shared::cluster.u32 t, s, b; ld.shared::cluster.b32 x0, [t]",
    )
    yield protocol(
        "map_dsmem_ptr",
        "s32 s32 -> s32 @ s32",
        [WRITE, *CLUSTER_MEETS, remote_read],
        lambda t: [t.partner(64)[0], t.inputs[0]],
        *(None, other_block),
    )
    for name, order in (("cluster_arrive", ""), ("cluster_arrive_relaxed", ".relaxed")):
        for aligned in (None, True):
            source = f"arch.{name}({keywords(aligned=aligned)[2:]})"
            arrive = Action(source, f"barrier.cluster.arrive{order}{'.aligned' * bool(aligned)}")
            yield protocol(name, "", [arrive, CLUSTER_WAIT], nothing)
    mapped = "mapa.shared::cluster.u32 r, m, a; "
    arrive = Action("arch.mbarrier_arrive(m, a)", f"{mapped}mbarrier.arrive.shared::cluster.b64 _, [r]")
    yield protocol("mbarrier_arrive", "s32", [*ready, arrive, wait()], nothing, other_block)
    arrive = Action("arch.mbarrier_arrive(m, a, 3)", f"{mapped}mbarrier.arrive.shared::cluster.b64 _, [r], 3")
    yield protocol("mbarrier_arrive", "s32", [init(3), *ready[1:], arrive, wait()], nothing, other_block)
    for count in (1, 2, 4):
        values = ", ".join("bcde"[:count])
        store = Action(
            f"arch.store_async_dsmem(s, ({values}), m, a)",
            f"{mapped}mapa.shared::cluster.u32 t, s, a; st.async.shared::cluster.mbarrier::complete_tx::bytes"
            f"{f'.v{count}' * (count > 1)}.b32 [t], {{{values}}}, [r]",
        )
        both = Action(
            f"arch.mbarrier_arrive_and_expect_tx(m, {4 * count}, a)",
            f"{mapped}mbarrier.arrive.expect_tx.shared::cluster.b64 _, [r], {4 * count}",
        )
        yield protocol(
            "store_async_dsmem",
            f"s32{' s32' * count} -> @ s32",
            [*ready, both, store, wait()],
            lambda t: list(t.partner(64)[1:-4]),
            other_block,
        )
    expect = Action(
        "arch.mbarrier_expect_tx(m, 16, a)", f"{mapped}mbarrier.expect_tx.cluster.shared::cluster.b64 [r], 16"
    )
    yield protocol("mbarrier_expect_tx", "s32", [expect], None, other_block)
    both = Action(
        "arch.mbarrier_arrive_and_expect_tx(m, 16, a)",
        f"{mapped}mbarrier.arrive.expect_tx.shared::cluster.b64 _, [r], 16",
    )
    yield protocol("mbarrier_arrive_and_expect_tx", "s32", [both], None, other_block)


CLUSTERS = Table("clusters", list(_clusters()), Launch(cluster=(2, 1, 1)), waits=True)
