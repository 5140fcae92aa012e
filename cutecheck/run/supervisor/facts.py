"""What a test's process knows beyond its outcome. It rides on each report to the controller."""

import json
import os
import sys
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.host.gpu import machine
from cutecheck.results.decoding import from_json
from cutecheck.results.record import Selection
from cutecheck.run.environment import describe_dsl, describe_machine

FACTS = pytest.StashKey[dict[str, Any]]()


def facts(item: pytest.Item) -> dict[str, Any]:
    """Plain values: TestResult's fields, and `kernels` and `known_bugs`."""
    return item.stash.setdefault(FACTS, {})


def facts_of(report: pytest.TestReport) -> dict[str, Any]:
    return getattr(report, "cutecheck", {})


def selection_of(config: pytest.Config) -> Selection:
    rootdir = os.path.relpath(config.rootpath, config.invocation_params.dir)
    if described := config.option.cutecheck_selection:
        selection = from_json(Selection, json.loads(described))
        return replace(selection, project=selection.project and rootdir)
    args = list(map(str, config.invocation_params.args))
    return Selection(
        args, config.option.cutecheck_full, project="" if config.rootpath == SUITE_ROOT else rootdir
    )


def is_guest(config: pytest.Config) -> bool:
    """Whether `cutecheck run` was given a project's tests, which may know nothing of our markers."""
    return bool(config.option.cutecheck_selection and selection_of(config).project)


def epilogue(repro: str) -> str:
    return repro and f"For a standalone script:\n{repro}"


def end_failure_with(report: pytest.TestReport, text: str) -> None:
    if hasattr(report.longrepr, "addsection"):
        report.longrepr.addsection("cutecheck", text)  # type: ignore[union-attr]
    else:
        report.longrepr = f"{report.longrepr}\n\n{text}"


class FactKeeper:
    def __init__(self) -> None:
        self.described: set[str] = set()

    def pytest_ignore_collect(self, collection_path: Path, config: pytest.Config) -> bool | None:
        """A test that runs alone needs no other file."""
        own = config.rootpath / (config.option.cutecheck_alone or "").partition("::")[0]
        return (own.is_file() and collection_path.suffix == ".py" and collection_path != own) or None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        try:
            yield
        except Exception:
            items.clear()  # or they would be announced, as after a mistyped -m, and then be missed
            raise
        if alone := config.option.cutecheck_alone:
            items[:] = [item for item in items if item.nodeid == alone]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        own = facts(item)
        may_ask_driver = own.get("depth", "other") != "other" or uses_cuda()
        if may_ask_driver and machine().card:
            own["gpu"] = str(machine().card)
        if report.skipped and own.get("depth") == "run" and item.config.option.cutecheck_require_gpu:
            own |= {"lacking": lacking} if (lacking := machine().lacks("sm_80")) else {}
        if report.failed and own.get("repro"):
            end_failure_with(report, epilogue(own["repro"]))
        report.cutecheck = dict(own)  # type: ignore[attr-defined]
        # Importing the DSL only to describe it would fix its target before a test could choose one.
        has_dsl = "cutlass" in sys.modules and "cutlass.cute" in sys.modules
        for name, known, describe in (
            ("machine", may_ask_driver, describe_machine),
            ("dsl", has_dsl, describe_dsl),
        ):
            # A plugin that puts a test off drops its reports, so they are told until one is logged.
            if known and name not in self.described:
                facts_of(report)[name] = vars(describe())
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.described.update(facts_of(report))


def uses_cuda() -> bool:
    """Starting the driver in a process that has not would break the children that its tests fork."""
    cuda = sys.modules.get("torch.cuda")
    return bool(cuda and cuda.is_initialized())
