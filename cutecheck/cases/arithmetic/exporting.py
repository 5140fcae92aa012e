"""Cells as a standalone script."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from cutecheck.cases.arithmetic.cells import Plan
from cutecheck.cases.arithmetic.flaws import HOST
from cutecheck.check.case import Case
from cutecheck.check.presence import is_present
from cutecheck.check.script import Script, api_control
from cutecheck.check.unlinked import may_not_link
from cutecheck.standalone.cells import Given, cell_fault, evaluate_cells, run_on_host
from cutecheck.standalone.controls import card_and_target

WIDTH = 110
ROWS_A_SCRIPT = 1000
FAULT = "cell_fault(operands, evaluate_cells([(source, operands, room)], RUN)[0], right, slack)"


def cells_script(case: Case, plans: Sequence[Plan], run: "partial[None]", is_whole: bool) -> Script:
    on_host, load = run.func is run_on_host, run.keywords.get("load")
    options = repr(run.keywords["options"])
    if not on_host and not load:  # the script compiles for its own card
        options = f"'--gpu-arch ' + card_and_target()[1] + ' {run.keywords['options'].split(' ', 2)[2]}'"
    loading = f", load={load.__name__}" if load else ""
    name = case.id if is_whole else plans[0].cell.name
    remark = "It holds some rows of each cell that meets no known bug; --data gives one cell whole."
    return Script(
        title=f"{name} is wrong {'on the host' if on_host else 'in a kernel'}",
        remarks=["Control: an Int32 is loaded and stored.", *([remark] if is_whole else [])],
        helpers=[evaluate_cells, cell_fault, run.func, *([] if on_host else [load or card_and_target])],
        constants=[
            f"RUN = functools.partial({run.func.__name__}, options={options}{loading})",
            "nan, inf = math.nan, math.inf",
            "CELLS = [  # a source, its operands a, b and c, the right result, its size, and the slack",
            *map(_cell_source, _thinned(plans) if is_whole else plans),
            "]",
        ],
        control=[
            *api_control(case),
            'seven = Given("run-time", "Int32", None, [7])',
            'assert evaluate_cells([("a", [seven], 1)], RUN) == [seven]',
        ],
        subject=[
            "for source, operands, right, room, slack in CELLS:",
            f"    if fault := {FAULT}:",
            "        fault = f\"{source} of {', '.join(map(described_type, operands))}: {fault}\"",
            "        break",
        ],
        gpu="none" if on_host else case.needs,
    )


def _thinned(plans: Sequence[Plan]) -> list[Plan]:
    clean = [plan for plan in plans if plan.cell.refusal != "allowed" and not _meets_a_bug(plan)] or plans
    most = max(ROWS_A_SCRIPT // len(clean), 3)
    return [replace(plan, rows=plan.rows[:: len(plan.rows) // most + 1]) for plan in clean]


def _meets_a_bug(plan: Plan) -> bool:
    is_at_risk = plan.capability == HOST and may_not_link(plan.cell.name)
    return is_at_risk or any(map(is_present, plan.bugs))


def _cell_source(plan: Plan) -> str:
    def text(given: Given | None) -> str:
        return f"Given{tuple(given._replace(rows=list(given.rows)))}" if given else "None"

    rest = f"[{', '.join(map(text, plan.operands))}], {text(plan.right)}, {plan.room}, {plan.slack}),"
    opening = f"    ({plan.cell.source!r}, "
    return textwrap.TextWrapper(WIDTH, opening, " " * 8, break_long_words=False, break_on_hyphens=False).fill(
        rest
    )
