"""A table of claims as a case, and its checks: on the CPU, in the PTX and on a GPU."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from cutecheck.base.errors import UnableError
from cutecheck.cases.tensors.claims import Claim
from cutecheck.cases.tensors.scripts import claim_script
from cutecheck.check.build import Built, build
from cutecheck.check.case import Case
from cutecheck.check.claim import Check, Evidence, NotTriedError, Part
from cutecheck.check.host_code import NOT_KEPT, HostCode
from cutecheck.check.parts import Broken, answers_apart, answers_by_halving
from cutecheck.check.presence import is_present
from cutecheck.check.script import Script
from cutecheck.check.unlinked import excused_if_unlinked
from cutecheck.check.workbench import Workbench
from cutecheck.host.dsl import spelled_target, why_tensors_lack_forms
from cutecheck.host.gpu import machine
from cutecheck.standalone.accesses import probe_ptx_fault
from cutecheck.standalone.probing import (
    compiled_probes,
    printed_by,
    probe_fault,
    probe_specs,
    probed_on_gpu,
    probed_on_host,
)
from kernels.tensors.probes import Probes

CLAIMS_A_COMPILE = 50


@dataclass(frozen=True)
class ClaimsCase(Case):
    name: str
    row: str
    table: Callable[[], Sequence[Claim]]
    lacked: tuple[str, ...] = ()  # the names that some release lacks

    @property
    def id(self) -> str:
        return self.name

    @property
    def instruction(self) -> str:
        return self.row

    @property
    def api(self) -> tuple[str, ...]:
        return self.lacked

    def checks(self) -> list[Check]:
        return [OnHost(self), InPtx(self), OnGpu(self)]


def claims_case(name: str, row: str, table: Callable[[], Sequence[Claim]], *lacked: str) -> ClaimsCase:
    return ClaimsCase(None, name, row, table, lacked)


def faults_on_host(claims: Sequence[Claim]) -> list[str]:
    rooms = _results(claims[0], probed_on_host, Probes(tuple(claim.probe for claim in claims)))
    return list(map(_fault, claims, rooms))


def faults_of_kept_code(host_code: HostCode, claims: Sequence[Claim]) -> list[str]:
    """What a claim prints may be printed by its trace, so that is never skipped."""
    prints = isinstance(claims[0].right, list)
    with (NOT_KEPT if prints else host_code).keeping(repr):
        return faults_on_host(claims)


def faults_in_ptx(claims: Sequence[Claim]) -> list[str]:
    probes = Probes(tuple(claim.probe for claim in claims), fenced=True)
    _, ptx = compiled_probes(probes, spelled_target(machine().target_for("sm_80")))
    return [probe_ptx_fault(ptx, place, claim.in_ptx) for place, claim in enumerate(claims)]


@dataclass(frozen=True)
class ClaimsCheck(Check):
    case: ClaimsCase

    @abstractmethod
    def faults(self, claims: Sequence[Claim], workbench: Workbench) -> Sequence[str | Broken]:
        """Of claims that may share a compile."""

    def claims(self) -> list[Claim]:
        return [claim for claim in self.case.table() if self.depth in claim.depths]

    def attempt(self, workbench: Workbench) -> Evidence:
        claims, notes = self.claims(), []
        if (why := why_tensors_lack_forms()) and any(claim.since_4_5 for claim in claims):
            claims, notes = (
                [claim for claim in claims if not claim.since_4_5],
                [f"{why}: those are left out"],
            )
            if not claims:
                raise NotTriedError(why)
        shared = [claim for claim in claims if claim.shares_a_compile]
        batches = [shared[at : at + CLAIMS_A_COMPILE] for at in range(0, len(shared), CLAIMS_A_COMPILE)]
        batches += [[claim] for claim in claims if not claim.shares_a_compile]
        parts = [
            Part(claim.name, _settled(claim, fault), claim.bugs)
            for batch in batches
            for claim, fault in zip(batch, self.faults(batch, workbench), strict=True)
        ]
        if self.depth == "host":
            parts = [excused_if_unlinked(part, part.name) for part in parts]
        return Evidence(len(parts), notes, parts)

    def script(self, data: str | None) -> Script:
        claims = self.claims()
        if data is not None and not (claims := [claim for claim in claims if claim.name == data]):
            raise UnableError(f"{self.case.id} has no part named {data!r}: one is {self.claims()[0].name}")
        return claim_script(self.case, self.depth, claims)

    def built(
        self, claims: Sequence[Claim], workbench: Workbench
    ) -> list[tuple[Probes, Built, int] | Broken]:
        """For each claim, its kernel and its place there."""

        def build_all(some: Sequence[Claim]) -> list[Any]:
            apart = is_present("shift_after_merged_loads_lost")
            probes = Probes(tuple(claim.probe for claim in some), fenced=True, loads_apart=apart)
            made = build(probes, probe_specs(probes), machine().target_for(self.case.needs), workbench.cache)
            workbench.built[f"{self.case.id}-{len(workbench.built) + 1}"] = made
            return [(probes, made, place) for place in range(len(some))]

        return answers_by_halving(build_all, claims)


@dataclass(frozen=True)
class OnHost(ClaimsCheck):
    depth = "host"

    def faults(self, claims: Sequence[Claim], workbench: Workbench) -> Sequence[str | Broken]:
        return answers_apart(partial(faults_of_kept_code, workbench.host_code), claims)


@dataclass(frozen=True)
class InPtx(ClaimsCheck):
    depth = "compile"

    def faults(self, claims: Sequence[Claim], workbench: Workbench) -> Sequence[str | Broken]:
        def fault(claim: Claim, probes: Probes, built: Built, place: int) -> str:
            return probe_ptx_fault(built.ptx, place, claim.in_ptx)

        if claims[0].bugs:  # it may take the process with it
            return answers_apart(faults_in_ptx, claims)
        pairs = zip(claims, self.built(claims, workbench), strict=True)
        return [x if isinstance(x, Broken) else fault(claim, *x) for claim, x in pairs]


@dataclass(frozen=True)
class OnGpu(ClaimsCheck):
    depth = "run"

    def faults(self, claims: Sequence[Claim], workbench: Workbench) -> Sequence[str | Broken]:
        may_crash = any("SIG" in bug.symptom and is_present(bug.name) for bug in claims[0].bugs)
        if may_crash and isinstance(tried := answers_apart(faults_in_ptx, claims)[0], Broken):
            return [tried]
        rooms: dict[int, list[bytes]] = {}

        def fault(claim: Claim, probes: Probes, built: Built, place: int) -> str:
            if id(built) not in rooms:
                rooms[id(built)] = _results(claim, probed_on_gpu, probes, built.function)
            return _fault(claim, rooms[id(built)][place])

        pairs = list(zip(claims, self.built(claims, workbench), strict=True))
        return [x if isinstance(x, Broken) else fault(claim, *x) for claim, x in pairs]


def _results(claim: Claim, run: Callable[..., list[bytes]], *arguments: Any) -> list[bytes]:
    return printed_by(run, *arguments) if isinstance(claim.right, list) else run(*arguments)


def _fault(claim: Claim, room: bytes) -> str:
    return probe_fault(room, claim.right, claim.bits)


def _settled(claim: Claim, fault: str | Broken) -> str:
    if not isinstance(fault, Broken):
        return fault
    return "" if claim.may_refuse and fault.is_refusal else fault.message
