"""Run a part of the default run on one mutant, depth by depth, in a process of its own."""

import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.host.gpu import machine
from cutecheck.host.isolate import call_isolated
from tools.mutants.layouts import LAYOUT_MUTANTS
from tools.mutants.lowering import LOWERING_MUTANTS, SYNCHRONISATION_MUTANTS
from tools.mutants.values import ARITHMETIC_MUTANTS, KERNEL_MUTANTS

KINDS = {
    "layout": LAYOUT_MUTANTS,
    "lowering": LOWERING_MUTANTS,
    "synchronisation": SYNCHRONISATION_MUTANTS,
    "kernel": KERNEL_MUTANTS,
    "arithmetic": ARITHMETIC_MUTANTS,
}
MUTANTS = {f"{kind}: {mutant.name}": mutant for kind, mutants in KINDS.items() for mutant in mutants}
DEPTH_MARKERS = {"layout": "layout", "compile": "compile", "run": "gpu"}
NOT_RUN, SURVIVED, BROKEN = "not run", "SURVIVED", "BROKEN"


@dataclass(frozen=True)
class Verdict:
    outcome: str  # the depth that caught it, or one of the three above
    message: str = ""

    @property
    def is_bad(self) -> bool:
        return self.outcome in (SURVIVED, BROKEN)


@dataclass(eq=False)
class Failures:
    texts: list[str] = field(default_factory=list)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.texts.append(f"{report.nodeid}\n{report.longreprtext}")


def try_mutant(name: str) -> Verdict:
    mutant, has_gpu = MUTANTS[name], not machine().lacks("sm_90a")
    verdict = _try_at("layout", name, mutant.symptom) or _try_at("compile", name, mutant.symptom)
    if not verdict and mutant.needs_gpu:
        verdict = _try_at("run", name, mutant.symptom) if has_gpu else Verdict(NOT_RUN)
    elif verdict and not verdict.is_bad and mutant.also_on_gpu and has_gpu:
        too = _try_at("run", name, mutant.also_on_gpu) or Verdict(SURVIVED, "at the run depth")
        verdict = too if too.is_bad else Verdict(f"{verdict.outcome}, run", too.message)
    return verdict or Verdict(SURVIVED)


def _try_at(depth: str, name: str, symptom: str) -> Verdict | None:
    """None if no test fails."""
    ending = call_isolated(first_failure, name, depth, timeout=300)
    if ending.value is None:
        return Verdict(BROKEN, ending.exception or f"{ending.fault}\n{ending.stderr[-1000:]}")
    if not ending.value:
        return None
    return Verdict(depth if re.search(symptom, ending.value, re.DOTALL) else BROKEN, ending.value)


def first_failure(name: str, depth: str) -> str:
    mutant, failures = MUTANTS[name], Failures()
    path, _, keywords = mutant.tests.partition(" ")
    selection = [str(SUITE_ROOT / "tests" / path), "-m", DEPTH_MARKERS[depth], "-k", keywords]
    with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
        mutant.plant(Path(folder))
        status = pytest.main([*selection, "-x", "--no-cache", "-p", "no:cacheprovider"], [failures])
    if not failures.texts and status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        raise RuntimeError(f"pytest exited {status}")
    return "".join(failures.texts[:1])
