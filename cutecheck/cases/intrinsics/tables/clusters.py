"""Two blocks of a cluster: their barrier, and each other's shared memory and mbarriers."""

from collections.abc import Iterator

from cutecheck.cases.intrinsics.protocols import (
    CLUSTER_MEETS,
    CLUSTER_WAIT,
    INIT_FENCE,
    WRITE,
    Action,
    init,
    other_block,
    protocol,
    wait,
)
from cutecheck.cases.intrinsics.row import Row, Table, keywords, nothing
from cutecheck.oracle.intrinsics.threads import Launch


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
            since="4.8" if count > 1 else "0",
        )
    expect = Action(
        "arch.mbarrier_expect_tx(m, 16, a)", f"{mapped}mbarrier.expect_tx.cluster.shared::cluster.b64 [r], 16"
    )
    yield protocol("mbarrier_expect_tx", "s32", [expect], None, other_block, since="4.7")
    both = Action(
        "arch.mbarrier_arrive_and_expect_tx(m, 16, a)",
        f"{mapped}mbarrier.arrive.expect_tx.shared::cluster.b64 _, [r], 16",
    )
    yield protocol("mbarrier_arrive_and_expect_tx", "s32", [both], None, other_block)


def _launch_control() -> Iterator[Row]:
    """Which cluster is cancelled is the scheduler's choice, so these are only compiled."""
    cancel = "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes{}.b128 [s], [m]"
    for option, qualifier in (("", ".multicast::cluster::all"), (", multicast=False", "")):
        yield Row(
            f"arch.issue_clc_query(m, s{option})", "@ s32", cancel.format(qualifier), None, needs="sm_100f"
        )
    query = "clusterlaunchcontrol.query_cancel"
    steps = [f"{query}.get_first_ctaid::{axis}.b32.b128 x{index}, t" for index, axis in enumerate("xyz")]
    steps = [f"{query}.is_canceled.pred.b128 u, t; selp.b32 x3, 1, 0, u", *steps]
    loads = ("ld.shared.v2.b64 {u, v}, [s]", "ld.shared.b64 v, [s+8]; ld.shared.b64 u, [s]")
    ptx = tuple("; ".join([load, "mov.b128 t, {u, v}", *steps]) for load in loads)
    yield Row("arch.clc_response(s)", "-> s32 s32 s32 s32 @ s32", ptx, None, needs="sm_100f")


CLUSTERS = Table("clusters", [*_clusters(), *_launch_control()], Launch(cluster=(2, 1, 1)), waits=True)
