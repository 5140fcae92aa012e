"""One case of every kernel, and a way to run its script where cutecheck can't be imported."""

import os
import sys
from dataclasses import dataclass

from cutecheck.cases.copies.tma import tma_case
from cutecheck.cases.copies.warp_copies import ASYNC_CASES, MATRIX_CASES
from cutecheck.cases.gemm.matmul import BatchedMmaCase, PipelineCase
from cutecheck.cases.gemm.tuned_gemm import TunedGemmCase
from cutecheck.cases.mma.mma_sync import UNIVERSAL_CASES, MmaSyncCase
from cutecheck.cases.mma.tiled_mma import TILING_CASES
from cutecheck.cases.mma.wgmma import WgmmaCase
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck, WiringCheck
from cutecheck.check.kinds.values import ValuesCheck
from cutecheck.export import script_for
from cutecheck.host.isolate import run_isolated
from kernels.gemm.batched_mma import BatchedMma
from kernels.gemm.pipeline import Pipeline
from kernels.gemm.tuned_gemm import TunedGemm
from kernels.mma.mma_sync import MmaSync
from kernels.mma.wgmma import Wgmma

MMA_SYNC = MmaSyncCase(MmaSync("bf16", "f32", 16))
WGMMA = WgmmaCase(Wgmma(("f16", "f16", "f32"), 16, 32, "smem", ("k", "k"), 64))
ONE_OF_EACH_KERNEL = [
    MMA_SYNC,
    WGMMA,
    UNIVERSAL_CASES[1],
    MATRIX_CASES[3],
    ASYNC_CASES[2],
    tma_case("store", "f16", (16,), 64),
    TILING_CASES[5],
    BatchedMmaCase(BatchedMma(), (3, 32, 24, 48), "b"),
    PipelineCase(Pipeline((64, 16, 64), 2), (3, 72, 24, 136), "a"),
    TunedGemmCase(TunedGemm("f16", (128, 128), (1, 1), stages=2, blocks=3), (2, 260, 136, 130)),
]
KINDS = {"layout": LayoutCheck, "compile": PtxCheck, "wiring": WiringCheck, "run": ValuesCheck}
HIDE_THE_PROJECT = """
import atexit, gc, os, sys
sys.modules["cutecheck"] = sys.modules["kernels"] = None
gc.set_threshold(50_000), atexit.register(gc.freeze)  # collecting garbage is a third of a script's time
"""


@dataclass
class Ran:
    status: int
    verdict: str
    output: str

    def __str__(self):
        return f"exit {self.status}\n{self.output[-4000:]}"


def script_of(case, kind, data=None):
    return script_for(case.check(KINDS[kind]), data)


def run_script(text, folder, planted=""):
    """`planted` runs as the check's process starts, as a fault that came through PYTHONPATH would."""
    (site := folder / "site").mkdir(exist_ok=True)
    in_the_child = f"if 'VERDICT_FILE' in os.environ:\n    exec({planted!r})\n"
    (site / "sitecustomize.py").write_text(HIDE_THE_PROJECT + in_the_child)
    (folder / "bug.py").write_text(text)
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    ending = run_isolated([sys.executable, "bug.py"], 200, folder, {**os.environ, "PYTHONPATH": path})
    return Ran(ending.status, (ending.stdout.splitlines() or [""])[-1], ending.stderr + ending.stdout)
