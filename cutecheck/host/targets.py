"""The targets that the installed release can compile for."""

import contextlib
import tempfile

from cutecheck.base.errors import UnableError
from cutecheck.base.targets import REQUIREMENTS, parse_target
from cutecheck.host import dsl
from cutecheck.host.isolate import call_isolated

SECONDS = 300


def choose_target(typed: str) -> str:
    """What --target means, or an error with the targets that it may be."""
    with contextlib.suppress(ValueError):
        asked = parse_target(typed.strip().lower()).name
        if compilable([asked]):
            return asked
    offered = ", ".join(compilable(None)) or "none, since an empty kernel fails for each"
    raise UnableError(f"--target takes a target that this release compiles for, not {typed!r}: {offered}")


def compilable(names: list[str] | None) -> list[str]:
    """Of these, or of all that the release names. It names some that its CUDA build can't compile for."""
    ending = call_isolated(_try_each, names, timeout=SECONDS)
    if ending.value is None:
        raise UnableError(f"the DSL can't be asked for its targets: {ending.exception or ending.fault}")
    return list(ending.value)


def _try_each(names: list[str] | None) -> list[str]:
    from cutecheck.standalone.controls import launch_idle
    from cutecheck.standalone.unloaded import compile_unloaded

    named = dict.fromkeys(parse_target(name) for name in dsl.target_names())
    working = []
    for target in sorted(named, key=lambda target: (target.capability, target.suffix)):
        if target.has_all_of(REQUIREMENTS["sm_80"]) and (names is None or target.name in names):
            with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder, contextlib.suppress(Exception):
                compile_unloaded(launch_idle, [], dsl.spelled_target(target.name), folder)
                working.append(target.name)
    return working
