"""The chart of one of the suite's cases."""

import dataclasses
from functools import cache

from cutecheck.base.errors import UnableError
from cutecheck.cases.gemm.matmul import MatmulCase
from cutecheck.cases.mma.single_mma import SingleMmaCase
from cutecheck.cases.mma.tiled_mma import TiledMmaCase
from cutecheck.check.case import Case
from cutecheck.export.finding import every_check, nearest
from cutecheck.show.charts import Chart, mma_chart, mma_fragments
from cutecheck.show.mnemonics import chart_of_mnemonic


def chart_of_case(case_id: str) -> Chart:
    cases = _cases()
    if not (case := cases.get(case_id.lower())):
        chart_of_mnemonic(case_id.partition("-")[0])  # which says so, if the fault is in the instruction
        others = ", ".join(nearest(case_id, [case.id for case in cases.values()]))
        raise UnableError(f"the suite has no case {case_id}. The nearest are {others}")
    if isinstance(case, TiledMmaCase):
        return _tiled(case)
    if isinstance(case, SingleMmaCase | MatmulCase):
        return mma_chart(case.mma, getattr(case.kernel, "a_from", "smem"))
    return chart_of_mnemonic(case.id.partition("-")[0])


@cache
def _cases() -> dict[str, Case]:
    return {check.case.id.lower(): check.case for check in every_check().values()}


def _tiled(case: TiledMmaCase) -> Chart:
    """CuTe names B's elements by (N, K)."""
    mma, held = case.tiling.mma, case.tiling.coordinates
    where = {name: held(name, case.kernel.problem)[..., :: -1 if name == "B" else 1] for name in "ABC"}
    atom, warps = mma_chart(mma), " x ".join(map(str, case.kernel.warps))
    operands = [mma_fragments(mma, name, where[name]) for name in "ABC"]
    return dataclasses.replace(atom, title=f"{atom.title}, tiled over {warps} warps", operands=operands)
