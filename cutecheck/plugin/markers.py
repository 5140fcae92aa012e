"""The markers that give a test its depth, and say which GPUs can run it."""

import sys
from collections.abc import Generator

import pytest

from cutecheck.base.targets import REQUIREMENTS
from cutecheck.host import dsl
from cutecheck.host.gpu import machine
from cutecheck.host.release import release
from cutecheck.run.supervisor.facts import facts

DEPTH_MARKERS = {"gpu": "run", "host": "host", "compile": "compile", "layout": "layout"}
MARKERS = {
    "layout": "compares the DSL's layouts with the manual; needs no GPU",
    "compile": "checks the PTX; needs no GPU",
    "host": "runs compiled code on the CPU; needs no GPU",
    "gpu": "launches a kernel",
    **{name: f"needs {requirement}; implies gpu" for name, requirement in REQUIREMENTS.items()},
    "full": "runs only under --full, or when its id is given",
}


def pytest_configure(config: pytest.Config) -> None:
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None, None, None]:
    """Before `-m` reads the markers."""
    for item in items:
        if any(marker.name in REQUIREMENTS for marker in item.iter_markers()):
            item.add_marker("gpu")
    if not config.option.cutecheck_full:
        named = {argument.rpartition("::")[2] for argument in config.args}
        left_out = {item for item in items if item.get_closest_marker("full") and item.name not in named}
        items[:] = [item for item in items if item not in left_out]
    yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    """Each worker asks its own card, so that a run may span different ones."""
    names = [marker.name for marker in item.iter_markers()]
    case = getattr(check_of(item), "case", None)
    facts(item)["depth"] = next((depth for name, depth in DEPTH_MARKERS.items() if name in names), "other")
    facts(item)["instruction"] = (
        "ledger" if parameter(item, "ledger_entry") else getattr(case, "instruction", "")
    )
    reasons = [machine().lacks(name) for name in (*reversed(REQUIREMENTS), "gpu") if name in names]
    reasons += [
        f"DSL {release().version} has no {name}" for name in getattr(case, "api", ()) if not dsl.has_api(name)
    ]
    if case and "host" in names:
        reasons.append(dsl.why_host_code_cannot_run())
    if "gpu" in names and machine().stands_in_for:
        reasons.append(
            dsl.why_ptx_cannot_run() if case else "it would run this card's code, not the target's"
        )
    if reason := next(filter(None, reasons), ""):
        item.add_marker(pytest.mark.skip(reason=reason))
    yield


def check_of(item: pytest.Item) -> object:
    """A project may have a `check` of its own. Then ours, which is slow to import, is never needed."""
    check, ours = parameter(item, "check"), sys.modules.get("cutecheck.check.claim")
    return check if ours and isinstance(check, ours.Check) else None


def parameter(item: pytest.Item, name: str) -> object:
    return getattr(getattr(item, "callspec", None), "params", {}).get(name)
