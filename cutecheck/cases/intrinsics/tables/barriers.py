"""Barriers of warps and blocks, mbarriers, elections, and the copies that they order."""

from collections.abc import Iterator
from typing import Any

from cutecheck.cases.intrinsics.draws import Draw, between, one_of
from cutecheck.cases.intrinsics.protocols import (
    ARRIVE,
    ASYNC_COPY,
    BULK_COMMIT,
    ELECTED,
    INIT_FENCE,
    WRITE,
    Action,
    handed_over,
    init,
    poll,
    protocol,
    read,
    wait,
)
from cutecheck.cases.intrinsics.row import Reference, Row, Table, keywords, lanewise, nothing
from cutecheck.cases.intrinsics.tables.warp import half_warp
from cutecheck.check.claim import ExpectedBug

ELECTS_TWICE = ExpectedBug("bulk_copy_elects_twice", r"is `[^`]*elect\.sync[^`]*elect\.sync")
NEEDS_AN_ID = ExpectedBug("arch_barrier_without_id_invalid_ir", "barrier id is missing")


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


def _register_limit(call: str, ptx: str) -> Row:
    """A launch would need a warpgroup, and registers to spare. The tuned GEMM has both."""
    return Row(f"arch.{call}", "", ptx, None, needs="sm_90a")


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
    for name in ("setmaxregister_increase", "warpgroup_reg_alloc"):
        yield _register_limit(f"{name}(232)", "setmaxnreg.inc.sync.aligned.u32 232")
    for name in ("setmaxregister_decrease", "warpgroup_reg_dealloc"):
        yield _register_limit(f"{name}(40)", "setmaxnreg.dec.sync.aligned.u32 40")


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
    landing = "cp.async.bulk.shared::{}.global.mbarrier::complete_tx::bytes [{}], [p], 16, [m]".format
    own_block = f"mapa.shared::cluster.u32 t, s, %cluster_ctarank; {ELECTED}{landing('cluster', 't')}"
    inside: dict[str, Any] = {
        copy("G2S", "p, s, mbar_ptr=m"): (ELECTED + landing("cta", "s"), own_block),
        copy("S2G", "s, p"): ELECTED + "cp.async.bulk.global.shared::cta.bulk_group [p], [s], 16",
        **{x.source: ELECTED + x.ptx for x in (init(), ARRIVE, ASYNC_COPY, BULK_COMMIT)},
    }
    for source, ptx in inside.items():
        bugs = [ELECTS_TWICE] if "Bulk" in source else []
        yield Row(
            f"elected(lambda: {source})", "@ s32", ptx, None, (), "sm_90", subject="arch.elect_one", bugs=bugs
        )


BARRIERS = Table("barriers", [*_block_barriers(), *_mbarriers(), *_async_copies(), *_elections()], waits=True)
