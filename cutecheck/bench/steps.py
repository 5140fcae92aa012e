"""The benchmark's parts, as steps that each run in a process of their own."""

import importlib.util
import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from cutecheck.base.errors import UnableError
from cutecheck.bench import compiles, launches, memory
from cutecheck.bench.figures import Findings
from cutecheck.bench.measure import measure_all
from cutecheck.bench.problems import SHAPES, Problem
from cutecheck.host.driver import Card
from cutecheck.host.isolate import Ending, call_isolated, describe_status

SECONDS_FOR_A_STEP = 120  # several times what it takes, so only a hang reaches it
NO_FFI = "launches through TVM-FFI were not timed: install apache-tvm-ffi"


@dataclass(frozen=True)
class Step:
    part: str
    items: Sequence[Any]
    attempt: Callable[[Sequence[Any]], Ending]  # whose value is the findings for those items

    @property
    def names(self) -> list[str]:
        return list(map(self._name, self.items))

    def run(self) -> Findings:
        """What does not compile, faults or hangs is wrong. The shapes of a GEMM share one kernel's fate."""
        outcome = self._outcome(self.items)
        if isinstance(outcome, Findings):
            return outcome
        if self.part == "gemm" or len(self.items) == 1:
            return Findings(faults=dict.fromkeys(self.names, outcome))
        findings = Findings()
        for item in self.items:
            alone = Step(self.part, [item], self.attempt).run()
            findings.figures += alone.figures
            findings.faults |= alone.faults
            findings.kernels |= alone.kernels
        return findings

    def _name(self, item: Any) -> str:
        return str(item) if self.part == "gemm" else f"{self.part}-{item}"

    def _outcome(self, items: Sequence[Any]) -> Findings | str:
        ending = self.attempt(items)
        if isinstance(ending.value, UnableError):
            raise ending.value
        if isinstance(ending.value, Findings):
            return ending.value
        if -ending.status in (signal.SIGKILL, signal.SIGTERM) and not ending.timed_out:
            raise UnableError(f"something sent the benchmark {ending.fault}: the host may be short of memory")
        cause = ending.exception or f"its process ended: {ending.fault or describe_status(ending.status)}"
        return f"{cause}\n{ending.stderr}".rstrip()


def steps_of(part: str, card: Card | None, overrides: dict[str, Any], dtypes: Sequence[str]) -> list[Step]:
    if part == "compile":
        return [Step(part, compiles.NAMES, compiles.measure_compiles)]
    if part == "launch":
        names = [name for name in launches.NAMES if has_ffi() or not name.startswith("ffi")]
        return [Step(part, names, partial(_isolated, launches.measure_launches, (card,)))]
    if part == "memory":
        return [Step(part, memory.NAMES, partial(_isolated, memory.measure_memory, (card, overrides)))]
    attempt = partial(_isolated, measure_all, (card, overrides))
    return [Step(part, [Problem(dtype, *shape) for shape in SHAPES], attempt) for dtype in dtypes]


def has_ffi() -> bool:
    return importlib.util.find_spec("tvm_ffi") is not None


def _isolated(measure: Callable[..., Findings], arguments: tuple[Any, ...], items: Sequence[Any]) -> Ending:
    return call_isolated(_measure_or_excuse, measure, items, *arguments, timeout=SECONDS_FOR_A_STEP)


def _measure_or_excuse(measure: Callable[..., Findings], *arguments: Any) -> Findings | UnableError:
    """In the child, whose exceptions would all count against the kernel."""
    try:
        return measure(*arguments)
    except UnableError as error:
        return UnableError(str(error).partition("\n")[0])
