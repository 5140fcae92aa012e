"""Run a part of the default run on one mutant, in a process of its own."""

import importlib
import pkgutil
import re
import tempfile
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pytest

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.host import kept
from cutecheck.host.gpu import machine
from cutecheck.host.isolate import call_isolated
from cutecheck.results.record import DEPTHS
from cutecheck.run.supervisor.facts import facts_of
from tools.mutants import faults

KINDS = {
    kind: mutants
    for module in pkgutil.iter_modules(faults.__path__)
    for kind, mutants in importlib.import_module(f"{faults.__name__}.{module.name}").KINDS.items()
}
MUTANTS = {f"{kind}: {mutant.name}": mutant for kind, mutants in KINDS.items() for mutant in mutants}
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
    found: list[tuple[str, str]] = field(default_factory=list)  # each one's depth and text

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """The shallowest depth that can catch a fault is the one to name."""
        items.sort(key=lambda item: [not item.get_closest_marker(depth) for depth in DEPTHS])

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.found.append((facts_of(report)["depth"], f"{report.nodeid}\n{report.longreprtext}"))


def try_mutant(name: str) -> Verdict:
    mutant, has_gpu = MUTANTS[name], not machine().lacks("sm_90a")
    verdict = _try_at("layout or compile or host", name, mutant.symptom)
    if not verdict and mutant.needs_gpu:
        verdict = _try_at("gpu", name, mutant.symptom) if has_gpu else Verdict(NOT_RUN)
    elif verdict and not verdict.is_bad and mutant.also_on_gpu and has_gpu:
        too = _try_at("gpu", name, mutant.also_on_gpu) or Verdict(SURVIVED, "at the run depth")
        verdict = too if too.is_bad else Verdict(f"{verdict.outcome}, run", too.message)
    return verdict or Verdict(SURVIVED)


def _try_at(markers: str, name: str, symptom: str) -> Verdict | None:
    """None if no test fails."""
    ending = call_isolated(first_failures, name, markers, timeout=600)
    if ending.value is None:
        return Verdict(BROKEN, ending.exception or f"{ending.fault}\n{ending.stderr[-1000:]}")
    for depth, text in ending.value:
        return Verdict(depth if re.search(symptom, text, re.DOTALL) else BROKEN, text)
    return None


def first_failures(name: str, markers: str) -> list[tuple[str, str]]:
    failures = Failures()
    path, _, keywords = MUTANTS[name].tests.partition(" ")
    selection = [str(SUITE_ROOT / "tests" / path), "-m", markers, "-k", keywords]
    with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
        plant(name, folder)
        kept.FIRST_CALLS.append(partial(plant, name, folder))
        status = pytest.main([*selection, "-x", "--no-cache", "-p", "no:cacheprovider"], [failures])
    if not failures.found and status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        raise RuntimeError(f"pytest exited {status}")
    return failures.found


def plant(name: str, scratch: str) -> None:
    MUTANTS[name].plant(Path(tempfile.mkdtemp(dir=scratch)))
