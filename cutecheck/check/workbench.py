"""What a check is tried with."""

from dataclasses import dataclass, field
from functools import cached_property

from cutecheck.check.build import Built, build, signature
from cutecheck.check.cache import KernelCache
from cutecheck.check.case import Case
from cutecheck.check.host_code import HostCode
from cutecheck.check.memory import GUARD_BYTES
from cutecheck.host.gpu import machine


@dataclass
class Workbench:
    cache: KernelCache | None = None
    guard: int = GUARD_BYTES
    built: dict[str, Built] = field(default_factory=dict)  # by the case's id

    @cached_property
    def host_code(self) -> HostCode:
        return HostCode.kept_in(self.cache)

    def build(self, case: Case) -> Built:
        if case.id not in self.built:
            target = machine().target_for(case.needs)
            self.built[case.id] = build(case.kernel, signature(case), target, self.cache)
        return self.built[case.id]
