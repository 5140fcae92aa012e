"""The one place where a kernel is compiled."""

import gc
import hashlib
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cutecheck.check.cache import Artifact, KernelCache
from cutecheck.check.case import Case
from cutecheck.host import dsl
from cutecheck.host.cubins import resource_usage
from cutecheck.host.gpu import machine
from cutecheck.results.record import KernelResult
from cutecheck.standalone.as_ptx import embed_ptx
from cutecheck.standalone.tensors import TensorSpec, compile_kernel
from cutecheck.standalone.unloaded import compile_unloaded


@dataclass
class Built:
    artifact: Artifact
    compiled: Any = None  # None where the artifact's code is what launches

    @property
    def ptx(self) -> str:
        return self.artifact.ptx

    @property
    def resources(self) -> KernelResult:
        return self.artifact.resources

    @cached_property
    def function(self) -> Any:
        """What launches the kernel, given DSL tensors."""
        if self.compiled is None:
            with tempfile.NamedTemporaryFile(suffix=".o") as file:
                Path(file.name).write_bytes(self.artifact.code)
                return dsl.load_object(Path(file.name))
        return self.compiled


def signature(case: Case) -> tuple[TensorSpec, ...]:
    return tuple(TensorSpec(x.dtype, x.shape, x.strides, x.dynamic) for x in case.operands())


def build(
    kernel: Any, signature: tuple[TensorSpec, ...], target: str, cache: KernelCache | None = None
) -> Built:
    card = machine().card
    launchable = card is not None and target == (machine().stands_in_for or card.target)
    # A run-time extent is no part of the code, so one build serves every such shape.
    shaping = [
        spec if not spec.dynamic else (spec.dtype, [min(x, 2) for x in spec.strides]) for spec in signature
    ]
    key = cache.key(kernel, shaping, target, launchable and card and card.target) if cache else None
    if not cache or not key or (launchable and not dsl.can_load_objects()):
        return _compile(kernel, signature, target, export=launchable and bool(machine().stands_in_for))
    with cache.claim(key):
        if artifact := cache.get(key):
            return Built(artifact)
        built = _compile(kernel, signature, target, export=launchable)
        cache.put(key, built.artifact)
        return built


def _compile(kernel: Any, signature: tuple[TensorSpec, ...], target: str, export: bool) -> Built:
    gc.collect(1)  # the last compile's cycles hold megabytes of native memory, which Python does not count
    compile_it = compile_kernel if machine().card else compile_unloaded
    with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
        compiled, ptx = compile_it(kernel, signature, dsl.spelled_target(target), folder)
        usage = next(iter(resource_usage(next(Path(folder).glob("*.cubin"))).values()), ())
    resources = KernelResult(target, hashlib.sha256(ptx.encode()).hexdigest(), *usage)
    if export and machine().stands_in_for:
        embed_ptx(compiled, ptx)
        return Built(Artifact(ptx, resources, dsl.export_object(compiled)))
    return Built(Artifact(ptx, resources, dsl.export_object(compiled) if export else b""), compiled)
