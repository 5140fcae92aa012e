"""What a compile's options and a launch's bounds do to the PTX, and what a compile leaves behind."""

import gc
import os
import re
import tempfile
import weakref
from itertools import pairwise
from pathlib import Path
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.base_dsl import BaseDSL, compiler
from cutlass.cute.runtime import make_ptr

from cutecheck.standalone.questions import REFUSED, refused_or

PTX_FEATURES = {
    "target": r"\.target (\w+)",
    "lines": r"\.(loc)\s",
    "assertions": r"\b(trap);",
    "threads": r"\.reqntid ([\d, ]+)",
    "most threads": r"\.maxntid ([\d, ]+)",
    "least blocks": r"\.minnctapersm (\d+)",
}


@cute.kernel
def assert_positive(words: cute.Pointer) -> None:
    cute.testing.assert_(cute.make_tensor(words, 1)[0] > 0)


@cute.jit
def launch_asserting(words: cute.Pointer, bounds: cutlass.Constexpr, traced_for: cutlass.Constexpr) -> None:
    traced_for(BaseDSL._get_dsl().get_arch_enum())  # as the libraries ask
    assert_positive(words).launch(grid=(1, 1, 1), block=(32, 2, 1), **dict(bounds))


def features_of_ptx(options: Any, bounds: dict[str, Any]) -> Any:
    """`options` is text, or the name and the arguments of each option's class."""
    traced: list[Any] = []
    arguments = (
        make_ptr(cutlass.Int32, 0, cute.AddressSpace.gmem),
        tuple(bounds.items()),
        lambda x: traced.append(x),
    )
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(options, str):
            text = f"{options} --keep-ptx --dump-dir {folder}"
            if refused_or(lambda: cute.compile(launch_asserting, *arguments, options=text)) == REFUSED:
                return REFUSED
        else:
            chosen = [getattr(compiler, name)(*values) for name, *values in options]
            cute.compile[(*chosen, cute.KeepPTX(True), compiler.DumpDir(folder))](
                launch_asserting, *arguments
            )
        ptx = next(Path(folder).glob("*.ptx")).read_text()
    found = {name: match[1] for name, pattern in PTX_FEATURES.items() if (match := re.search(pattern, ptx))}
    return {"traced for": (traced[0].major, traced[0].minor), **found}


def target_outlives(ending: str) -> bool:
    """Whether a compile that ends in that way leaves its target set for the next direct call."""

    def fail(target: Any) -> None:
        raise ValueError("while tracing")

    words = make_ptr(cutlass.Int32, 0, cute.AddressSpace.gmem)
    arguments = {
        "success": (words, (), lambda target: None),
        "exception": (words, (), fail),
        "bad launch": (words, (("no_such_option", 1),), lambda target: None),
        "missing argument": (words,),
    }[ending]
    features_of_ptx("--gpu-arch sm_80", {})  # it clears whatever was left before
    usual = BaseDSL._get_dsl().get_arch_enum()
    other = "sm_86" if usual.minor != 6 else "sm_89"
    refused_or(lambda: cute.compile(launch_asserting, *arguments, options=f"--gpu-arch {other}"))
    return BaseDSL._get_dsl().get_arch_enum() != usual


@cute.kernel
def take_constant(constant: cutlass.Constexpr) -> None: ...


@cute.jit
def launch_with_constant(constant: cutlass.Constexpr) -> None:
    take_constant(constant).launch(grid=(1, 1, 1), block=(1, 1, 1))


def kernel_named_after(constant: Any) -> str:
    """The DSL puts the text of a constant argument into the kernel's name."""
    try:
        cute.compile(launch_with_constant, constant, options="--gpu-arch sm_80")
    except Exception as error:
        odd_name = re.search(r"kernel_cutlass_take_constant_\w*[^\w\s'\"]", str(error), re.ASCII)
        if odd_name and "NVVM" in str(error):
            return "an illegal name"
        raise
    return "a kernel"


def threads_grow(compiles: int) -> bool:
    """Whether every one of so many compiles leaves a new thread. A pool that is filling up stops.

    It goes by ids, since threads of this process's earlier work may end meanwhile and spoil a count.
    """
    alive = []
    for _ in range(1 + compiles):
        if features_of_ptx("--gpu-arch sm_80", {}) == REFUSED:
            raise RuntimeError("a plain compile was refused")
        gc.collect()
        alive.append(set(os.listdir("/proc/self/task")))  # noqa: PTH208
    return all((after - before) & alive[-1] for before, after in pairwise(alive))


def locals_outlive(step: str) -> bool:
    """Whether a caller's local variable is still held after it returns, with the collector off."""

    def caller() -> Any:
        local = {0}

        def nothing() -> None: ...

        decorated = getattr(cute, step)(nothing)
        del decorated
        return weakref.ref(local)

    gc.disable()
    try:
        return caller()() is not None
    finally:
        gc.enable()
