"""The private APIs of the DSL by which someone else's compile is watched."""

import contextlib
import copy
import functools
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cutecheck.host.imports import after_import

DSL = "cutlass.base_dsl.dsl"
ARTIFACTS = {"ptx": "KeepPTX", "cubin": "KeepCUBIN"}
OPTIONS_THAT_SHAPE_CODE = ("OptLevel", "PtxasOptions", "EnableAssertions")


def before_each_trace(notify: Callable[[tuple[Any, ...]], object]) -> None:
    """With the host function, its arguments and its keywords. No frame of ours stays for the DSL to blame."""
    _before(DSL, "BaseDSL.extract_dynamic_args", lambda args, named: notify(args[1:4]))


def before_each_compiler_run(notify: Callable[[], object]) -> None:
    """Unlike the next, not where the DSL's cache answers."""
    _before("cutlass.base_dsl.compiler", "Compiler.compile", lambda args, named: notify())


def around_each_compile(watch: Callable[["Compile"], contextlib.AbstractContextManager[object]]) -> None:
    def compile_and_cache(usual: Any, dsl: Any, *args: Any, **named: Any) -> Any:
        __tracebackhide__ = True
        with watch(this := Compile(dsl, args, named)):
            this.compiled = usual(dsl, *args, **named)
            return this.compiled

    _wrap(DSL, "BaseDSL.compile_and_cache", compile_and_cache)
    if DSL in sys.modules and not hasattr(sys.modules[DSL].BaseDSL, "compile_and_cache"):
        raise LookupError("it has no BaseDSL.compile_and_cache, so no kernel is recorded")


def before_each_load(notify: Callable[[Any], object]) -> None:
    """With the path of the compiled code."""
    for module in ("cutlass.cute.runtime", "cutlass.runtime"):
        _before(
            module, "load_module", lambda args, named: notify(args[0] if args else named.get("file_path"))
        )


def _before(module: str, name: str, notify: Callable[[tuple[Any, ...], dict[str, Any]], object]) -> None:
    def notify_and_call(usual: Any, /, *args: Any, **named: Any) -> Any:
        __tracebackhide__ = True
        notify(args, named)
        return usual(*args, **named)

    _wrap(module, name, notify_and_call)


def _wrap(module: str, name: str, wrapper: Callable[..., Any]) -> None:
    """A name that this release lacks is left out."""

    def patch(owner: Any) -> None:
        holder, _, last = name.rpartition(".")
        owner = getattr(owner, holder, None) if holder else owner
        if usual := vars(owner).get(last) if owner else None:

            @functools.wraps(usual)
            def wrapped(*args: Any, **named: Any) -> Any:
                __tracebackhide__ = True
                return wrapper(usual, *args, **named)

            setattr(owner, last, wrapped)

    after_import(module, patch)


class Compile:
    def __init__(self, dsl: Any, args: tuple[Any, ...], named: dict[str, Any]) -> None:
        self.dsl, self.function, self.arguments = dsl, named.get("funcBody"), named.get("full_args")
        self.cache_key = args[1] if args[1:] and isinstance(args[1], str) else None
        self.compiled: Any = None  # until it has ended, and if it raised

    @property
    def launches_kernels(self) -> bool:
        return bool(self.dsl.num_kernels)

    @property
    def target(self) -> str:
        return str(self.dsl.compile_options.gpu_arch or self.dsl.envar.arch)

    @property
    def options(self) -> dict[str, Any]:
        values = {kind.__name__: option.value for kind, option in self.dsl.compile_options.options.items()}
        return {name: values[name] for name in OPTIONS_THAT_SHAPE_CODE if values.get(name)}

    @contextlib.contextmanager
    def keeping_files(self, folder: Path) -> Iterator[dict[str, Path]]:
        """Where the PTX and the cubin will be. A user who asked for one still gets it where they asked."""
        settings, stem = self.dsl.compile_options, folder / "kernel"
        usual, ours = settings.options, {}
        for suffix, name in ARTIFACTS.items():
            kind = getattr(sys.modules["cutlass.base_dsl.compiler"], name)
            if not usual[kind].value:
                # A copy, since some releases share these objects between compiles.
                option = ours[suffix] = copy.copy(usual[kind])
                option.value, option.dump_path = True, str(stem)
                setattr(option, f"full_{suffix}_path", f"{stem}.{self.target}.{suffix}")
        try:
            settings.options = usual | {type(option): option for option in ours.values()}
            yield {suffix: Path(getattr(settings, f"full_{suffix}_path")) for suffix in ARTIFACTS}
        finally:
            settings.options = usual
            for suffix in ours if getattr(self.compiled, "artifacts", None) else ():
                with contextlib.suppress(AttributeError):  # a later release may not let us
                    setattr(self.compiled.artifacts, suffix.upper(), None)
