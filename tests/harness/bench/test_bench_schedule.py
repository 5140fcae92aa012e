"""The tuned GEMM's tile order, run on the host with run-time extents."""

import itertools
import math

import cutlass
import cutlass.cute as cute
import torch
from cutlass import Int32, Uint32
from cutlass.cute.runtime import from_dlpack

from kernels.gemm.tuned_schedule import TunedSchedule, tuned_clusters, tuned_plan, tuned_tile_at

CLUSTER, BAND, MOST_CLUSTERS = (2, 1), 3, 5


@cute.jit
def walk(m: Int32, n: Int32, batches: Int32, visits: cute.Tensor):
    plan = tuned_plan((m, n, batches), Int32(1), CLUSTER, BAND)  # tiles of one element
    clusters = tuned_clusters(plan, MOST_CLUSTERS, True)
    for block in cutlass.range(2 * clusters):
        turns = (Int32(plan.patches) - block // 2 + clusters - 1) // clusters
        schedule = TunedSchedule(plan, Uint32(block // 2), Uint32(clusters), turns, block % 2, CLUSTER, BAND)
        for turn in cutlass.range(turns):
            visits[tuned_tile_at(schedule, turn)] += 1


def test_every_tile_is_taken_once():
    visits = torch.zeros((20, 12, 4), dtype=torch.int32)
    compiled = cute.compile(walk, Int32(1), Int32(1), Int32(1), from_dlpack(visits))
    for m, n, batches in itertools.product(range(1, 17), range(1, 10), (1, 3)):
        visits.zero_()
        compiled(Int32(m), Int32(n), Int32(batches), from_dlpack(visits))
        expected = torch.zeros_like(visits)
        expected[: 2 * math.ceil(m / 2), :n, :batches] = 1  # a cluster's second block may lie past the edge
        assert torch.equal(visits, expected), (m, n, batches)
