"""Each kernel that their process compiles, measured as its compile ends."""

import contextlib
import gzip
import hashlib
import os
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cutecheck.base.files import write_atomically
from cutecheck.host import cubins, dsl_compiles
from cutecheck.host.dsl_compiles import Compile
from cutecheck.results.ptx import count_instructions, entries, file_name
from cutecheck.results.record import KernelResult
from cutecheck.run.listener import notebook
from cutecheck.run.listener.arguments import describe_call

FROM_THE_DSLS_CACHE = "it came from the DSL's cache on disk, which --no-cache switches off"


@dataclass
class Trace:
    function: Any
    arguments: dict[str, str]
    start: float = field(default_factory=time.perf_counter)


_traces: dict[int, Trace] = {}  # by the id of the arguments, which the DSL hands on to the compile
_turns: Counter[tuple[str, str]] = Counter()


def attach() -> None:
    dsl_compiles.before_each_trace(_note_trace)
    dsl_compiles.before_each_compiler_run(lambda: notebook.write("compile"))
    dsl_compiles.before_each_load(_note_load)
    dsl_compiles.around_each_compile(_record)


def _note_trace(call: tuple[Any, ...]) -> None:
    """Tracing sets attributes of `self`, which differ by release, so the arguments are read before it."""
    with notebook.harmless("a kernel is named without its arguments"):
        function, args, named = call
        trace = _traces[id(args)] = Trace(function, {})
        trace.arguments = describe_call(function, args, named)


def _note_load(path: str) -> None:
    with contextlib.suppress(OSError, TypeError):  # the DSL will tell them
        notebook.write("load", file=os.fspath(path), written=Path(path).stat().st_mtime)


@contextlib.contextmanager
def _record(this: Compile) -> Iterator[None]:
    __tracebackhide__ = True
    trace = _traces.pop(id(this.arguments), None) or Trace(this.function, {})
    kernel, files = None, {}
    with contextlib.ExitStack() as cleanup:
        with notebook.harmless("a kernel was not recorded"):
            kernel = _unmeasured(this, trace)
        if kernel:
            with _or_not_recorded(kernel):
                folder = tempfile.TemporaryDirectory(dir=notebook.FOLDER, ignore_cleanup_errors=True)
                files = cleanup.enter_context(this.keeping_files(Path(cleanup.enter_context(folder))))
        try:
            yield
        finally:  # with no driver, 4.3 and 4.4 raise after they have compiled
            if kernel and files:
                with _or_not_recorded(kernel):
                    kernel.compile_seconds = round(time.perf_counter() - trace.start, 3)
                    _write_down(kernel, files, this)


@contextlib.contextmanager
def _or_not_recorded(kernel: KernelResult) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        _write(replace(kernel, not_recorded=f"the recorder failed: {type(error).__name__}: {error}"))


def _unmeasured(this: Compile, trace: Trace) -> KernelResult | None:
    """None for code that stays on the host, and for the DSL's own probes of the card."""
    if not this.launches_kernels or str(trace.function.__module__).startswith("cutlass."):
        return None
    function = trace.function.__qualname__.replace(".<locals>", "")
    test = re.sub(r" \((setup|call|teardown)\)$", "", os.environ.get("PYTEST_CURRENT_TEST", ""))
    _turns[test, function] += 1
    facts = trace.arguments | this.options | {"module": trace.function.__module__}
    arguments = "; ".join(f"{name}={value}" for name, value in sorted(facts.items()))
    turn = _turns[test, function]
    return KernelResult(this.target, "", function=function, arguments=arguments, test=test, turn=turn)


def _write_down(kernel: KernelResult, files: dict[str, Path], this: Compile) -> None:
    if not files["cubin"].exists():
        if this.compiled is not None:  # or the compiler refused it, and they have its error
            _write(replace(kernel, not_recorded=FROM_THE_DSLS_CACHE), this.cache_key)
        return
    codes = entries(files["ptx"].read_text(errors="replace"))
    usage = cubins.resource_usage(files["cubin"])
    has_stack = any(used.stack_bytes for used in usage.values())
    spills = cubins.spill_instructions(files["cubin"]) if has_stack else dict.fromkeys(usage, 0)
    if not codes:
        raise ValueError("its PTX holds no kernel")
    for launch, (symbol, code) in enumerate(codes.items(), start=1):
        digest = hashlib.sha256(code.encode()).hexdigest()
        write_atomically(Path(notebook.FOLDER, file_name(digest)), gzip.compress(code.encode(), 3))
        figures: dict[str, Any] = count_instructions(code) | (
            usage[symbol]._asdict() if symbol in usage else {}
        )
        function = kernel.function + (f" kernel {launch}" if len(codes) > 1 else "")
        measured = replace(kernel, function=function, ptx_sha256=digest, spills=spills.get(symbol), **figures)
        _write(measured, this.cache_key)


def _write(kernel: KernelResult, cache_key: str | None = None) -> None:
    notebook.write("kernel", cache_key=cache_key, **vars(kernel))
