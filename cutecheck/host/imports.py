"""Act on a module as soon as someone imports it, and before they get any name from it."""

import importlib.util
import sys
from collections.abc import Callable
from typing import Any


def after_import(name: str, act: Callable[[Any], object]) -> None:
    """It never imports the module itself: the DSL's import fixes its settings."""
    if name in sys.modules:
        act(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Finder(name, act))


class _Finder:
    def __init__(self, name: str, act: Callable[[Any], object]) -> None:
        self.name, self.act, self.is_asking = name, act, False

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name != self.name or self.is_asking:
            return None
        self.is_asking = True  # the other finders
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self.is_asking = False
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader, self.act)
        return spec


class _Loader:
    """A loader may serve many modules, so it is wrapped rather than changed."""

    def __init__(self, usual: Any, act: Callable[[Any], object]) -> None:
        self.usual, self.act = usual, act

    def __getattr__(self, name: str) -> Any:
        return getattr(self.usual, name)

    def exec_module(self, module: Any) -> None:
        __tracebackhide__ = True
        module.__loader__ = module.__spec__.loader = self.usual
        self.usual.exec_module(module)
        self.act(module)
