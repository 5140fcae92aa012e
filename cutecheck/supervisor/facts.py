"""What a test's process knows beyond its outcome. It rides on each report, so it crosses to the controller."""

import json
import shlex
import sys
from collections.abc import Generator
from typing import Any

import pytest

from cutecheck import dsl
from cutecheck.environment import describe
from cutecheck.gpu import machine
from cutecheck.results import Selection, from_json
from cutecheck.supervisor.settings import scratch

FACTS = pytest.StashKey[dict[str, Any]]()
COMPILED = "compiled"  # the file in the scratch folder that says so


def facts(item: pytest.Item) -> dict[str, Any]:
    """Plain values: TestResult's fields, and `kernels`, `known_bugs`, `environment` and `epilogue`."""
    return item.stash.setdefault(FACTS, {})


def facts_of(report: pytest.TestReport) -> dict[str, Any]:
    return getattr(report, "cutecheck", {})


def selection_of(config: pytest.Config) -> Selection:
    if described := config.option.cutecheck_selection:
        return from_json(Selection, json.loads(described))
    return Selection(list(map(str, config.invocation_params.args)), config.option.cutecheck_full)


def rerun_command(config: pytest.Config, nodeid: str) -> str:
    return shlex.join(["cutecheck", "run", config.cwd_relative_nodeid(nodeid)])


def end_failure_with(report: pytest.TestReport, text: str) -> None:
    if hasattr(report.longrepr, "addsection"):
        report.longrepr.addsection("cutecheck", text)  # type: ignore[union-attr]
    else:
        report.longrepr = f"{report.longrepr}\n\n{text}"


class FactKeeper:
    def __init__(self, config: pytest.Config) -> None:
        self.described = False
        if selection_of(config).project:
            dsl.after_each_compile((scratch(config) / COMPILED).touch)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        if alone := config.option.cutecheck_alone:
            items[:] = [item for item in items if item.nodeid == alone]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        own = facts(item)
        if card := machine().card if own.get("depth") == "run" or uses_cuda() else None:
            own["gpu"] = str(card)
        if report.failed and own.get("epilogue"):
            end_failure_with(report, own["epilogue"])
        report.cutecheck = dict(own)  # type: ignore[attr-defined]
        # Importing the DSL only to describe it would fix its target before a test could choose one.
        if not self.described and "cutlass.cute" in sys.modules:
            self.described = True
            facts_of(report)["environment"] = vars(describe())
        return report


def uses_cuda() -> bool:
    """Starting the driver in a process that has not would break the children that its tests fork."""
    cuda = sys.modules.get("torch.cuda")
    return bool(cuda and cuda.is_initialized())
