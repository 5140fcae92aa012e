"""What a check puts into its standalone script. `cutecheck.export` turns that into text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cutecheck.base.errors import UnableError
from cutecheck.check.build import signature
from cutecheck.check.case import Case

COMPILE_CONTROL = "compile_kernel(launch_idle, [], TARGET, tempfile.mkdtemp())"
COMPILE_KERNEL = "compile_kernel(KERNEL, OPERANDS.values(), TARGET, tempfile.mkdtemp())"


@dataclass
class Script:
    """Its lines may use `cutlass`, `cute`, `torch` and any module of the standard library unasked."""

    title: str
    remarks: list[str]  # sentences for its docstring
    control: list[str]  # statements that must work, or the script can't tell
    subject: list[str]  # statements that leave what is wrong, or nothing, in `fault`
    kernel: Any = None  # it is copied, and built as KERNEL
    method: str = "__call__"  # what of the kernel the script uses
    helpers: Sequence[Any] = ()  # functions of standalone/ and kernels/, copied with all that they need
    sources: Sequence[str] = ()  # other definitions, such as a generated function
    constants: Sequence[str] = ()
    gpu: str = "none"
    upstream: str = ""
    settings: dict[str, str] = field(default_factory=dict)  # the DSL's environment variables


def refuse_data(data: str | None) -> None:
    if data is not None:
        raise UnableError("--data names the inputs of a launch, and this test has none to choose from")


def api_control(case: Case) -> list[str]:
    """An older release may lack these names, and then the script can't tell."""
    return [f"pkgutil.resolve_name({name!r})" for name in case.api]


def operands_source(case: Case) -> str:
    named = zip(case.operands(), signature(case), strict=True)
    return "\n".join(["OPERANDS = {", *(f"    {x.name!r}: {spec!r}," for x, spec in named), "}"])


def compile_only(target: str) -> dict[str, str]:
    """Code for another target than the process's own is compiled but never loaded, so it needs no driver."""
    return {"CUTE_DSL_ARCH": "sm_90a" if target == "sm_89" else "sm_89"}
