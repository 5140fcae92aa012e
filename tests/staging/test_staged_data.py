"""Tiles through each class of `cutlass.pipeline`, three times round a ring of 1 to 8 stages."""

import pytest

from cutecheck.cases.selecting import each
from cutecheck.cases.staging.relays import RELAY_CASES
from cutecheck.cases.staging.rings import RING_CASES
from cutecheck.cases.staging.staged import SimulationCheck
from cutecheck.check.kinds.ptx import PtxCheck
from cutecheck.check.kinds.values import ValuesCheck

pytestmark = pytest.mark.filterwarnings("ignore:NamedBarrier wait also arrives")

CASES = [*RING_CASES, *RELAY_CASES]
SAMPLE = {
    "PipelineAsync-s1-participants-threads",
    "PipelineAsync-s2-returned-threads",
    "PipelineAsync-s3-states-warps",
    "PipelineAsync-s4-tokens-threads",
    "PipelineCpAsync-s3-states-deferred",
    "PipelineCpAsync-s4-handles-threads",
    "PipelineTmaAsync-s5-tokens-threads-1x1-AB",
    "PipelineTmaAsync-s2-handles-threads-2x1-AB",
    "PipelineTmaAsync-s1-states-deferred-1x2-AB",
    "PipelineTmaAsync-s1-states-threads-2x2-AB",
    "PipelineTmaAsync-s1-states-warps-2x2-A",
    "PipelineTmaStore-s3",
    "PipelineOrder-s2-w3",
    *(case.id for case in CASES if case.id.startswith("NamedBarrier-s2")),
}


@each(PtxCheck, CASES, SAMPLE)
def test_barriers(check, verify):
    verify(check)


@each(SimulationCheck, CASES, SAMPLE)
def test_simulated(check, verify):
    verify(check)


@each(ValuesCheck, CASES, SAMPLE)
def test_values(check, verify):
    verify(check)
