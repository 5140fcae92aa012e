"""Runs in a release's environment, and says what the DSL there has. It imports nothing of the user's."""

import importlib
import inspect
import json
import sys
import warnings
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, Literal, NamedTuple

from cutecheck.host.release import release
from cutecheck.releases.scan.name import DSL, Name

UNKNOWN = object()


class Answer(NamedTuple):
    state: Literal["present", "deprecated", "missing", "unchecked"]
    detail: str = ""


def answer(name: Name) -> Answer:
    """Of the name's last step alone."""
    return _keyword(name) if name.keyword else _reach(name)[1]


@cache
def _reach(name: Name) -> tuple[object, Answer]:
    parent = None
    if len(name.parts) > 1:
        parent, _ = _reach(name.steps()[-2])
        if parent is UNKNOWN:
            return UNKNOWN, Answer("unchecked")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            value = _step(parent, name)
        except Exception as error:
            return UNKNOWN, _failure(error, name)
    # An import also brings the warnings of whatever the module itself uses.
    said = [
        str(warning.message)
        for warning in caught
        if issubclass(warning.category, DeprecationWarning | PendingDeprecationWarning | FutureWarning)
        and (warning.filename == __file__ or ".".join(name.parts[-2:]) in str(warning.message).split())
    ]
    # Not getattr: a class would inherit its base's mark.
    if isinstance(mark := getattr(value, "__dict__", {}).get("__deprecated__"), str):
        said.append(mark)
    return value, Answer("deprecated", said[0]) if said else Answer("present")


def _step(parent: object, name: Name) -> object:
    if name.imported == len(name.parts):
        return importlib.import_module(str(name))
    try:
        return getattr(parent, name.parts[-1])
    except AttributeError:
        if not inspect.ismodule(parent):
            raise
    return importlib.import_module(f"{parent.__name__}.{name.parts[-1]}")


def _failure(error: Exception, name: Name) -> Answer:
    said = f"{type(error).__name__}: {error}"
    if isinstance(error, ModuleNotFoundError) and error.name:
        absent = error.name.split(".")
        if absent[0] != DSL:
            return Answer("unchecked", f"it needs {absent[0]}, which you lack")
        return Answer("missing", "" if absent[-1] == name.parts[-1] else said)
    if isinstance(error, AttributeError):
        return Answer("missing")
    # A property may need an MLIR context, as `Int32.mlir_type` does. A module that raises is of no use.
    return Answer("missing", said) if _is_module(name) else Answer("present")


def _is_module(name: Name) -> bool:
    return name.imported == len(name.parts) or inspect.ismodule(_reach(name.steps()[-2])[0])


def _keyword(name: Name) -> Answer:
    function: Any = _reach(name.steps()[-2])[0]
    try:
        parameters = list(inspect.signature(function).parameters.values())
        # For its manual, the DSL gives some functions a signature that hides parameters. The code has all.
        inner = inspect.unwrap(function.__init__ if inspect.isclass(function) else function)
        if inspect.isfunction(inner):
            bare = FunctionType(inner.__code__, {}, closure=inner.__closure__)
            parameters += inspect.signature(bare).parameters.values()
    except Exception:  # native, or not a function
        return Answer("unchecked")
    named = [x.name for x in parameters if x.kind in (x.POSITIONAL_OR_KEYWORD, x.KEYWORD_ONLY)]
    if name.keyword in named:
        return Answer("present")
    return Answer("unchecked" if any(x.kind == x.VAR_KEYWORD for x in parameters) else "missing")


def main(questions: Path, answers: Path) -> None:
    imported = vars(release())
    names = [Name(tuple(parts), *rest) for parts, *rest in json.loads(questions.read_text())]
    found = {name.key: answer(name) for name in names}
    answers.write_text(json.dumps({"imported": imported, "answers": found}, default=str))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
