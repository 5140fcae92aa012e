"""A mutant, and the two ways to plant one: in the imported DSL, or in a copy of kernels/."""

import importlib
import pkgutil
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cutecheck.base.paths import SUITE_ROOT

Plant = Callable[[Path], None]  # it is given an empty folder


@dataclass(frozen=True)
class Mutant:
    name: str
    plant: Plant
    tests: str  # a path under tests/, then perhaps a -k expression: a part of the default run
    symptom: str  # a pattern. A failure for any other reason does not count, as the mutant may be broken.
    needs_gpu: bool = False  # it changes only values, so no layout or instruction shows it
    also_on_gpu: str = ""  # the run depth's symptom, which must show as well where there is a GPU


def wrapped(name: str, fault: Callable[..., Any]) -> Plant:
    """Replace a function, method or property under `cutlass.cute`, or one whose name starts with `cutlass.`.

    `fault` gets the real one first.
    """

    def plant(_: Path) -> None:
        path, _dot, attribute = (name if name.startswith("cutlass.") else f"cutlass.cute.{name}").rpartition(
            "."
        )
        owner = pkgutil.resolve_name(path)
        real = getattr(owner, attribute)
        if isinstance(real, property):
            setattr(owner, attribute, property(lambda self: fault(real.__get__(self), self)))
        else:
            setattr(owner, attribute, lambda *args, **named: fault(real, *args, **named))

    return plant


def dropped(name: str) -> Plant:
    return wrapped(name, lambda *_, **__: None)


def edited(file: str, right: str, wrong: str) -> Plant:
    """The DSL reads a kernel's source from its file, so the edit is made to a copy on disk."""

    def plant(folder: Path) -> None:
        path = shutil.copytree(SUITE_ROOT / "kernels", folder / "kernels") / file
        source = path.read_text()
        if source.count(right) != 1:
            raise ValueError(f"kernels/{file} must hold {right!r} exactly once")
        path.write_text(source.replace(right, wrong))
        sys.path.insert(0, str(folder))
        importlib.import_module("kernels")

    return plant
