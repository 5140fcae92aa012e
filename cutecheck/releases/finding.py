"""What one of a night's two releases did, and what it is held against."""

from dataclasses import dataclass, field, replace

from cutecheck.base.errors import EXIT_CLEAN, EXIT_UNABLE, EXIT_WRONG
from cutecheck.releases.names import Build
from cutecheck.results.compare import Comparison, compare
from cutecheck.results.compare.figures import bettered
from cutecheck.results.compare.kernels import is_leaner, standing_kernels
from cutecheck.results.compare.pairing import pair_kernels
from cutecheck.results.compare.performance import bettered_figures
from cutecheck.results.compare.rules import mismatches
from cutecheck.results.lookup import by_id
from cutecheck.results.record import KernelResult, Results, TestResult
from cutecheck.results.verdict import judge
from cutecheck.results.words import one_line

WORST_FIRST = ("not_run", "failed", "known_bug", "passed")


@dataclass
class Finding:
    role: str
    build: Build | None = None
    results: Results | None = None
    comparison: Comparison | None = None
    faults: list[str] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)
    is_settled: bool = False  # nothing more is to run on it
    can_be_accepted: bool = False  # a fault of the hunt or the benchmark comes back whatever the baseline

    @property
    def title(self) -> str:
        return f"{self.role} ({self.build})" if self.build else self.role

    @property
    def exit_code(self) -> int:
        return EXIT_WRONG if self.faults else EXIT_UNABLE if self._gaps else EXIT_CLEAN

    @property
    def verdict(self) -> str:
        return one_line("; ".join([*self.faults, *self._gaps]), 800) or "clean"

    @property
    def _gaps(self) -> list[str]:
        return self.obstacles if self.is_settled else [*self.obstacles, "the night has not finished with it"]

    def hold_against(self, reference: Results | None) -> None:
        if not (results := self.results):
            return
        if gap := judge(results).gap:
            self.obstacles.append(gap)
        if reference:
            self.comparison = compare(reference, results)
            for unlike in mismatches(reference, results):
                self.obstacles.append(f"{unlike}: give it an --out of its own, or `nightly --accept` it")
            if self.comparison.regressed:
                self.faults.append(self.comparison.verdict.rstrip("."))
                self.can_be_accepted = True
        elif not results.errors and (
            failures := [test for test in results.tests if test.outcome == "failed"]
        ):
            first = f"{failures[0].id}: {failures[0].reason}"
            self.faults.append(f"{len(failures):,} failed, with no baseline yet; the first is {first}")
            self.can_be_accepted = True


def newest_reference(own: Results | None, pinned: Results | None, tonight: Results | None) -> Results | None:
    """The newest release's baseline, raised wherever tonight's pinned results beat both baselines.

    What the pinned release did better in the baselines already is a difference that has been accepted.
    """
    if not (own and tonight):
        return own or tonight
    earlier = [own, *([pinned] if pinned else [])]
    known = list(map(by_id, earlier))
    raised = {
        name: test
        for name, test in by_id(tonight).items()
        if all(_merit(test) > _merit(tests.get(name)) for tests in known)
    }
    return replace(
        own,
        tests=list((known[0] | raised).values()),
        kernels=_kernels_to_match(earlier, tonight),
        bench=bettered_figures(earlier, tonight),
        figures=bettered(earlier, tonight),
    )


def _kernels_to_match(earlier: list[Results], tonight: Results) -> dict[str, KernelResult]:
    """The first run's, but tonight's where that run has none, or where they beat every earlier run's."""
    own, pairs = earlier[0], [pair_kernels(run, tonight) for run in earlier]
    kernels = standing_kernels(tonight, own)
    for name, kernel in tonight.kernels.items():
        known = [run.kernels[old[name]] for run, old in zip(earlier, pairs, strict=True) if name in old]
        if name not in pairs[0] or all(_beats(kernel, other) for other in known):
            kernels[pairs[0].get(name, name)] = kernel
    return kernels


def _beats(kernel: KernelResult, other: KernelResult) -> bool:
    return is_leaner(kernel, other) or (kernel.stack_bytes == 0 and other.stack_bytes != 0)


def _merit(test: TestResult | None) -> int:
    return WORST_FIRST.index(test.outcome) if test else 0
