"""Try programs in another process, many to a compile, and say what is wrong with each."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from cutecheck.cases.language.program import CRASH, INVALID, Program
from cutecheck.check.host_code import NOT_KEPT, HostCode
from cutecheck.check.parts import Broken, answers_apart
from cutecheck.check.unlinked import may_not_link
from cutecheck.host.gpu import machine
from cutecheck.oracle.programs import interpret
from cutecheck.standalone.program_faults import program_fault

PROGRAMS_A_COMPILE = 24


def host_answers(programs: Sequence[Program], host_code: HostCode = NOT_KEPT) -> list[Any]:
    return _answers(programs, partial(_run_kept, host_code), [x for x in programs if may_not_link(x.source)])


def compile_answers(programs: Sequence[Program], target: str) -> list[Any]:
    return _answers(programs, partial(run_here, target, False, False))


def kernel_answers(programs: Sequence[Program], target: str, host_code: HostCode = NOT_KEPT) -> list[Any]:
    """One that crashes or never ends on the host is not launched, and keeps that answer."""
    on_host = host_answers(programs, host_code)
    safe = [program for program, answer in zip(programs, on_host, strict=True) if not _died(answer)]
    in_kernel = iter(_answers(safe, partial(run_here, target, True, bool(machine().earlier_target))))
    return [answer if _died(answer) else next(in_kernel) for answer in on_host]


def fault_of(program: Program, answer: Any) -> str:
    if isinstance(answer, Broken):
        if "SIGPROF" in answer.message:
            return "never ends: it was stopped by its limit of CPU time"
        return f"{'crashes' if answer.is_crash else 'does not compile'}: {answer.message}"
    right = interpret(program.source, program.rows) if answer and isinstance(answer, list) else []
    return program_fault(program.rows, answer, right, program.is_refusable)


def _died(answer: Any) -> bool:
    return isinstance(answer, Broken) and answer.is_crash


def _answers(
    programs: Sequence[Program], run: Callable[[Sequence[Any]], list[Any]], at_risk: Sequence[Program] = ()
) -> list[Any]:
    """One that is known to break a whole compile gets one of its own."""
    alone = [x for x in programs if any(bug.symptom.startswith((INVALID, CRASH)) for bug in x.present_bugs)]
    alone += [x for x in at_risk if x not in alone]
    shared = [x for x in programs if x not in alone]
    batches = [shared[at : at + PROGRAMS_A_COMPILE] for at in range(0, len(shared), PROGRAMS_A_COMPILE)]
    answers: dict[Program, Any] = {}
    for batch in [*batches, *([program] for program in alone)]:
        texts = [(program.source, program.rows) for program in batch]
        answers.update(zip(batch, answers_apart(run, texts), strict=True))
    return [answers[program] for program in programs]


def _run_kept(host_code: HostCode, texts: Sequence[Any]) -> list[Any]:
    with host_code.keeping(lambda _: texts, noted=["result_types", "refusals"]):
        return run_here("", True, False, texts)


def run_here(target: str, launch: bool, as_ptx: bool, texts: Sequence[Any]) -> list[Any]:
    """The imports wait, since mostly only the other process needs the DSL."""
    from cutecheck.standalone.as_ptx import loaded_as_ptx
    from cutecheck.standalone.programs import run_programs

    return run_programs(texts, target, launch, loaded_as_ptx if as_ptx else None)
