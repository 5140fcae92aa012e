"""What a script holds and checks at each depth."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

from cutecheck.base.requirements import REQUIREMENTS
from cutecheck.check.build import signature
from cutecheck.check.case import Case
from cutecheck.check.memory import GUARD_BYTES
from cutecheck.export.lift import lift, lift_kernel
from cutecheck.export.script import Script
from cutecheck.export.shorten import WIDTH
from cutecheck.export.tables import table_source
from cutecheck.export.trials import Packed, image_sizes, pack_trials
from cutecheck.host.gpu import machine
from cutecheck.oracle.formats import FORMATS
from cutecheck.standalone import faults
from cutecheck.standalone.layouts import layout_offsets, read_layouts
from cutecheck.standalone.tensors import compile_kernel
from cutecheck.standalone.wiring import wiring_fault

COMPILE_CONTROL = "compile_kernel(launch_idle, [], TARGET, tempfile.mkdtemp())"
COMPILE_KERNEL = "compile_kernel(KERNEL, OPERANDS.values(), TARGET, tempfile.mkdtemp())"


def layout_script(case: Case) -> Script:
    kernel = lift_kernel(case.kernel, "layouts")
    return Script(
        title=f"a layout of {case.id} differs from the manual",
        remarks=["Compares the DSL's layouts with the manual's, as functions. Control: a plain layout."],
        lifted=[kernel, lift(read_layouts, layout_offsets, faults.layout_fault)],
        constants=[
            f"KERNEL, TARGET = {kernel.construction}, {case.needs!r}",
            "RIGHT = {  # the sizes of the modes, and the values with the first mode fastest",
            *(
                f"    {name!r}: ({x.shape}, {table_source(x)}),"
                for name, x in case.expected_layouts().items()
            ),
            "}",
        ],
        control=[*_api(case), "with tracing_for(TARGET):", "    layout_table(cute.make_layout((2, 3)))"],
        subject=["fault = layout_fault(read_layouts(KERNEL, TARGET), RIGHT)"],
        settings={"CUTE_DSL_ARCH": case.needs},
    )


def compile_script(case: Case) -> Script:
    return _ptx_script(
        case,
        "In RIGHT, an operand is a constant, r (a register), {4} (four of them) or [] (an address).",
        faults.ptx_fault,
        _instructions(case.expected_ptx()),
        [f"fault = ptx_fault({COMPILE_KERNEL}[1], RIGHT)"],
    )


def wiring_script(case: Case) -> Script:
    return _ptx_script(
        case,
        "In RIGHT, A0-3 is thread 0's first four words of A, and out1 the first instruction's result.",
        wiring_fault,
        _instructions(case.expected_wiring()),
        [
            f"if (fault := wiring_fault({COMPILE_KERNEL}[1], list(OPERANDS), RIGHT)) is None:",
            '    sys.exit(report("CANNOT TELL: an operand could not be followed"))',
        ],
    )


def _ptx_script(case: Case, remark: str, judge: Callable[..., Any], right: str, subject: list[str]) -> Script:
    kernel, card = lift_kernel(case.kernel, "__call__"), machine().card
    target = card.target if card and not machine().lacks(case.needs) else case.needs
    return Script(
        title=f"the PTX of {case.id} is not what was asked for",
        remarks=["Control: an empty kernel compiles.", remark],
        lifted=[kernel, lift(compile_kernel, faults.launch_idle, judge)],
        constants=[f"KERNEL, TARGET = {kernel.construction}, {target!r}", _operands(case), right],
        control=["; ".join([*_api(case), COMPILE_CONTROL])],
        subject=subject,
        # Code for another target than the process's own is compiled but never loaded, so it needs no driver.
        settings={"CUTE_DSL_ARCH": "sm_90a" if target == "sm_89" else "sm_89"},
    )


def run_script(case: Case, data: str | None) -> Script:
    kernel, packed = lift_kernel(case.kernel, "__call__"), pack_trials(case, data)
    gpu = case.needs if packed.trials[0].portable else "sm_90a"
    needed = REQUIREMENTS[gpu]
    unfit = f"CARD {'!=' if needed.exact else '<'} {needed.capability}"
    types = ", ".join(f"torch.{FORMATS[x.dtype].storage.name}" for x in case.operands())
    helpers = [faults.stored_trials, *([faults.with_product] if packed.reach else []), faults.memory_fault]
    return Script(
        title=f"{case.id} gives wrong values",
        remarks=[
            "DATA is each operand's memory and guard bands, before the launch and as they must be after it.",
            "Control: an empty kernel launches.",
            *filter(None, [packed.remark]),
        ],
        lifted=[kernel, lift(compile_kernel, faults.launch_idle, *helpers)],
        constants=[
            "CARD = torch.cuda.get_device_capability() if torch.cuda.is_available() else (0, 0)",
            f'KERNEL, TARGET = {kernel.construction}, "sm_%d%d" % CARD + "a" * (CARD >= (9, 0))',
            _operands(case),
            f"TYPES, GUARD_BYTES = [{types}], {GUARD_BYTES}",
            f'DATA = "{packed.blob}"',
        ],
        control=[
            f"if {unfit} or not torch.ones(1).cuda().item():",
            f'    sys.exit(report("CANNOT TELL: it needs a GPU of {needed}"))',
            *_api(case),
            f"{COMPILE_CONTROL}[0]()",
            f"trials = {_trials(case, packed)}",
        ],
        subject=[f"fault = memory_fault({COMPILE_KERNEL}[0], OPERANDS, TYPES, trials, GUARD_BYTES)"],
        gpu=gpu,
    )


def _api(case: Case) -> list[str]:
    """An older release may lack them."""
    names = [name for name in case.api if name != "cutlass.cute.gemm"]
    return [f"api = [pkgutil.resolve_name(name) for name in {names}]"] if names else []


def _operands(case: Case) -> str:
    specs = (spec if spec.dynamic else spec[:3] for spec in signature(case))
    entries = (
        f"{x.name!r}: TensorSpec{tuple(spec)!r}" for x, spec in zip(case.operands(), specs, strict=True)
    )
    return f"OPERANDS = {{{', '.join(entries)}}}"


def _instructions(expected: list[str] | set[str]) -> str:
    opening, closing = "{}" if isinstance(expected, set) else "[]"
    runs = [
        (line, len(list(same))) for line, same in groupby(sorted(expected) if opening == "{" else expected)
    ]
    rows: list[str] = []
    for entry in (repr(line) if count == 1 else f"*[{line!r}] * {count}" for line, count in runs):
        if rows and len(rows[-1] + entry) < WIDTH - 12:
            rows[-1] += f", {entry}"
        else:
            rows.append(entry)
    return f"RIGHT = {opening}" + ",\n         ".join(rows) + closing


def _trials(case: Case, packed: Packed) -> str:
    """Where floats are summed, the expected bits are Hopper's."""
    portable, others = ([x.name for x in packed.trials if x.portable == wanted] for wanted in (True, False))
    names = f"{portable} + {others} * (CARD == (9, 0))" if portable and others else repr(portable or others)
    stored = f"stored_trials(DATA, {names}, {image_sizes(case)})"
    drawn = f"with_product({stored}, [*OPERANDS.values()], TYPES, GUARD_BYTES, reach={packed.reach})"
    return drawn if packed.reach else stored
