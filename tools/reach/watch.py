"""A pytest plugin that logs each used name that the suite looks up, and each such function that runs."""

import contextlib
import inspect
import linecache
import os
import pkgutil
import sys
import sysconfig
import warnings
from collections import defaultdict
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from cutecheck.base.paths import PACKAGE
from cutecheck.host import kept
from cutecheck.host.release import release
from tools.reach.names import used_names

LOG_VARIABLE = "CUTECHECK_REACH_LOG"
LOOKED_UP, RAN = "looked-up", "ran"
# The DSL rewrites these in a function's source, so they count once code of its file runs.
SYNTAX = ("cutlass.range", "cutlass.range_constexpr", "cutlass.const_expr")


def pytest_configure() -> None:
    start_watching()
    kept.FIRST_CALLS.append(start_watching)


def start_watching() -> None:
    # Asking whether a release has a name is no use of it.
    not_the_suite = (str(release().path), sysconfig.get_path("stdlib"), str(PACKAGE / "host"), "<frozen")
    not_looked_up, not_run = _awaited()
    files_seen: set[str] = set()

    class WatchedModule(ModuleType):
        def __getattribute__(self, attribute: str) -> Any:
            value = super().__getattribute__(attribute)
            key = _key(attribute, value)
            if key in not_looked_up and not sys._getframe(1).f_code.co_filename.startswith(not_the_suite):
                _log(LOOKED_UP, not_looked_up.pop(key))
            return value

    def on_call(frame: FrameType, event: str, argument: object) -> None:
        if id(frame.f_code) in not_run:
            _log(RAN, not_run.pop(id(frame.f_code)))
        file = frame.f_code.co_filename
        if file not in files_seen and frame.f_code.co_name != "<module>":
            files_seen.add(file)
            if not file.startswith(not_the_suite) and "/tools/reach/" not in file:
                source = "".join(linecache.getlines(file))
                _log(LOOKED_UP, [name for name in SYNTAX if f"{name}(" in source])

    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "cutlass" and "_mlir." not in name and type(module) is ModuleType:
            module.__class__ = WatchedModule
    sys.settrace(on_call)


def _awaited() -> tuple[dict[object, list[str]], dict[int, list[str]]]:
    """The names by their value, and those of functions by their code. One value may have several."""
    by_value: dict[object, list[str]] = defaultdict(list)
    by_code: dict[int, list[str]] = defaultdict(list)
    for name in used_names():
        with contextlib.suppress(ImportError, AttributeError), warnings.catch_warnings(action="ignore"):
            value = pkgutil.resolve_name(name)
            by_value[_key(name.rpartition(".")[2], value)].append(name)
            if inspect.isfunction(value) and name not in SYNTAX:
                by_code[id(inspect.unwrap(value).__code__)].append(name)
            else:
                _log(RAN, [name])
    return dict(by_value), dict(by_code)


def _key(attribute: str, value: object) -> object:
    """Two constants may be one object without being one name."""
    return attribute if isinstance(value, int | str) else id(value)


def _log(event: str, names: list[str]) -> None:
    """At once, since a process may be killed."""
    with Path(os.environ[LOG_VARIABLE]).open("a") as log:
        log.writelines(f"{event} {name}\n" for name in names)
