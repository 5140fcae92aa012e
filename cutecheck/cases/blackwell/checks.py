"""The checks of a case of many variants. They share a compile, and each is a part of its own."""

import tempfile
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, partial
from pprint import pformat
from typing import Any, ClassVar

from cutecheck.base.errors import UnableError
from cutecheck.cases.blackwell.variants import Variant, VariantsCase
from cutecheck.check.build import Built, build
from cutecheck.check.claim import Check, Evidence, ExpectedBug, NotTriedError, Part
from cutecheck.check.parts import Broken, answers_by_halving
from cutecheck.check.script import COMPILE_CONTROL, Script, api_control, compile_only
from cutecheck.check.workbench import Workbench
from cutecheck.host.dsl import spelled_target
from cutecheck.host.release import release
from cutecheck.standalone.batches import issued_by_variant, issued_fault
from cutecheck.standalone.controls import launch_idle
from cutecheck.standalone.layouts import tracing_for
from cutecheck.standalone.modes import modes_fault, refusal_fault
from cutecheck.standalone.tensors import TensorSpec, compile_kernel
from cutecheck.standalone.unloaded import compile_unloaded
from kernels.blackwell.batch import Batch

WORDS = TensorSpec("s32", (256,), (1,))
COMPILE_VARIANT = f"compile_kernel(Batch((VARIANT,)), [{WORDS!r}], TARGET, tempfile.mkdtemp())"
FIRST_TARGETS = ("sm_100a", "sm_120a")  # every release has them


@dataclass(frozen=True)
class VariantsCheck(Check):
    case: VariantsCase
    title: ClassVar[str]
    helpers: ClassVar[Sequence[Any]]

    @abstractmethod
    def faults(self, variants: Sequence[Variant], workbench: Workbench) -> list[str]:
        """An exception is narrowed down to the variants that raise it."""

    @abstractmethod
    def judging(self, variant: Variant) -> tuple[Any, list[str]]:
        """A script's RIGHT, and its lines that set `fault`."""

    def attempt(self, workbench: Workbench) -> Evidence:
        if self.case.target not in FIRST_TARGETS and not has_target(self.case.target):
            raise NotTriedError(
                f"DSL {release().version} for CUDA {release().cuda} has no {self.case.target}"
            )
        variants = self.case.variants()
        answers = answers_by_halving(partial(self.faults, workbench=workbench), variants)
        faults = [answer.message if isinstance(answer, Broken) else answer for answer in answers]
        refused = [
            ExpectedBug(bug, "expects arch")
            for target, bug in self.case.refusals
            if target == self.case.target
        ]
        parts = [
            Part(variant.name, fault, [*refused, *variant.bugs(self.depth)])
            for variant, fault in zip(variants, faults, strict=True)
        ]
        return Evidence(len(parts), parts=parts)

    def compiled(self, variants: Sequence[Variant], workbench: Workbench) -> Built:
        batch = Batch(tuple(variant.kernel for variant in variants))
        built = build(batch, (WORDS,), self.case.target, workbench.cache)
        workbench.built[f"{self.case.id} from {variants[0].name}"] = built
        return built

    def script(self, data: str | None) -> Script:
        variants = {variant.name: variant for variant in self.case.variants()}
        variant = variants.get(data or next(iter(variants)))
        if not variant:
            raise UnableError(
                f"{self.case.id} has no variant named {data!r}: its first is {next(iter(variants))}"
            )
        (right, subject), target = self.judging(variant), spelled_target(self.case.target)
        compiles = self.depth == "compile"
        return Script(
            title=f"{variant.name} {self.title}",
            remarks=[
                f"This is one of the {len(variants)} variants of {self.case.id}; --data names another.",
                f"Control: {'an empty kernel compiles' if compiles else 'a plain layout'}.",
            ],
            helpers=[*_classes_in(variant.kernel), *self.helpers],
            constants=[
                f"VARIANT = {variant.kernel!r}",
                f"TARGET = {target!r}",
                f"RIGHT = {pformat(right, width=100, compact=True, sort_dicts=False)}",
            ],
            control=[
                *api_control(self.case),
                *(
                    [COMPILE_CONTROL]
                    if compiles
                    else ["with tracing_for(TARGET):", "    cute.make_layout(2)"]
                ),
            ],
            subject=subject,
            settings=compile_only(target) if compiles else {"CUTE_DSL_ARCH": target},
        )


class VariantLayouts(VariantsCheck):
    depth = "layout"
    title = "has a layout that differs from the manual"
    helpers = (tracing_for, modes_fault)

    def faults(self, variants: Sequence[Variant], workbench: Workbench) -> list[str]:
        with tracing_for(spelled_target(self.case.target)):
            return [modes_fault(variant.kernel.layouts(), variant.layouts()) for variant in variants]

    def judging(self, variant: Variant) -> tuple[Any, list[str]]:
        return variant.layouts(), [
            "with tracing_for(TARGET):",
            "    fault = modes_fault(VARIANT.layouts(), RIGHT)",
        ]


class VariantInstructions(VariantsCheck):
    depth = "compile"
    title = "is not compiled to what was asked for"
    helpers = (Batch, compile_kernel, TensorSpec, launch_idle, issued_by_variant, issued_fault)

    def faults(self, variants: Sequence[Variant], workbench: Workbench) -> list[str]:
        issued = issued_by_variant(self.compiled(variants, workbench).ptx)
        return [issued_fault(got, x.instructions()) for got, x in zip(issued, variants, strict=True)]

    def judging(self, variant: Variant) -> tuple[Any, list[str]]:
        lines = [f"_, ptx = {COMPILE_VARIANT}", "fault = issued_fault(issued_by_variant(ptx)[0], RIGHT)"]
        return variant.instructions(), lines


class OperationRefused(VariantsCheck):
    """The operation itself must refuse: a later step may fail for a reason of its own."""

    depth = "layout"
    title = "is accepted, though the manual forbids it"
    helpers = (tracing_for, refusal_fault)

    def faults(self, variants: Sequence[Any], workbench: Workbench) -> list[str]:
        with tracing_for(spelled_target(self.case.target)):
            return [refusal_fault(variant.kernel.atom, variant.rule) for variant in variants]

    def judging(self, variant: Any) -> tuple[Any, list[str]]:
        return variant.rule, ["with tracing_for(TARGET):", "    fault = refusal_fault(VARIANT.atom, RIGHT)"]


class CompileRefused(VariantsCheck):
    depth = "compile"
    title = "compiles, though the manual forbids it"
    helpers = (Batch, compile_kernel, TensorSpec, launch_idle, refusal_fault)

    def faults(self, variants: Sequence[Any], workbench: Workbench) -> list[str]:
        return [refusal_fault(partial(self.compiled, [x], workbench), x.rule) for x in variants]

    def judging(self, variant: Any) -> tuple[Any, list[str]]:
        return variant.rule, [f"fault = refusal_fault(lambda: {COMPILE_VARIANT}, RIGHT)"]


@cache
def has_target(target: str) -> bool:
    """A release names some targets that its CUDA build can't compile for."""
    with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
        try:
            compile_unloaded(launch_idle, [], spelled_target(target), folder)
        except Exception:
            return False
    return True


def _classes_in(value: Any) -> list[type]:
    if not is_dataclass(value):
        return []
    return [*(x for field in fields(value) for x in _classes_in(getattr(value, field.name))), type(value)]
