"""One night: the pinned and the newest release, each held against the last good night."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from packaging.version import InvalidVersion, Version

from cutecheck.base.errors import EXIT_CLEAN, EXIT_WRONG, UnableError
from cutecheck.releases import index
from cutecheck.releases.baseline import ROLES, Archive
from cutecheck.releases.finding import Finding, newest_reference
from cutecheck.releases.job import Job
from cutecheck.releases.matrix import left_behind, outcome
from cutecheck.releases.names import DEFAULT_CUDA, Build, Indexed, Installed, Latest, Wanted
from cutecheck.releases.night_report import write_reports
from cutecheck.results.compare import as_text
from cutecheck.results.record import Environment, Results, load

SPARE_SECONDS = 1800  # for the benchmark, and for the hunt beyond its own: many times what they take


@dataclass(frozen=True)
class Plan:
    job: Job
    whose: str  # as `project.whose` names the tests
    pinned: Wanted
    newest: Wanted | None  # by default, the latest release of the pinned one's CUDA build
    prereleases: bool = False
    bench: bool = False
    hunt_seconds: int = 0
    known: Sequence[str] = ()  # more folders of known bugs, for the hunt


def run_night(plan: Plan, archive: Archive) -> int:
    archive.clear_summary()
    baselines = {role: archive.baseline(role) for role in ROLES}
    archive.require_project(plan.whose)
    night = Night(plan, archive)
    try:
        night.run(baselines)
    finally:
        night.report()
    return night.conclude()


class Night:
    """Its reports are written after each step, and say what is still to come, so that no death loses one."""

    def __init__(self, plan: Plan, archive: Archive) -> None:
        self.plan, self.archive = plan, archive
        self.folder = archive.start_night(plan.whose)
        self.findings = [Finding(role) for role in ROLES]

    def run(self, baselines: dict[str, Results | None]) -> None:
        plan, (pinned, newest) = self.plan, self.findings
        self.report()
        self._examine(pinned, plan.pinned, baselines["pinned"])
        pinned.is_settled = True
        if pinned.results and pinned.results.errors and not (pinned.results.tests or pinned.faults):
            self.findings.remove(newest)  # no release is known to load these tests
            return
        self.report()
        wanted = plan.newest or Latest(_cuda(pinned.results.environment) if pinned.results else DEFAULT_CUDA)
        self._examine(
            newest, wanted, newest_reference(baselines["newest"], baselines["pinned"], pinned.results)
        )
        last = self.findings[-1]
        if plan.hunt_seconds and last.results:
            last.is_settled = False
            self.report()
            self._hunt(last)
        last.is_settled = True

    def report(self) -> None:
        write_reports(self.findings, self.plan.whose, self.folder, self.archive.folder)

    def conclude(self) -> int:
        findings = self.findings
        troubled = [finding for finding in findings if finding.exit_code != EXIT_CLEAN]
        if not troubled:
            self.archive.accept(self.folder, keep_figures=True)
        for finding in findings:
            if finding.comparison:
                print(f"\n== {finding.title}\n{as_text(finding.comparison)}")
        print("", *(f"{finding.title}: {finding.verdict}" for finding in findings), sep="\n")
        print(f"{_baseline_news(troubled)} The report is {self.archive.folder / 'report.html'}", flush=True)
        if any(finding.exit_code == EXIT_WRONG for finding in troubled):
            return EXIT_WRONG
        if troubled:
            raise UnableError(f"{troubled[0].title}: {troubled[0].verdict}")
        return EXIT_CLEAN

    def _examine(self, finding: Finding, wanted: Wanted, reference: Results | None) -> None:
        folder, pinned = self.folder / finding.role, self.findings[0]
        try:
            finding.build = build = index.resolve(wanted, self.plan.prereleases)
            if finding is not pinned and _is_the_same(build, pinned):
                print(f"{finding.title}: the same as the pinned release", flush=True)
                folder.symlink_to(pinned.role)
                self.findings.remove(finding)
                return
            print(f"{finding.title}: running {self.plan.whose}, in {folder}", flush=True)
            finding.results = self.plan.job.run(build, folder)
            if isinstance(build, Installed) and not self.plan.newest:  # so there is an index to ask
                finding.results.warnings += _yank_warnings(finding.results.environment)
            print(f"{finding.title}: {outcome(finding.results)}", flush=True)
            if self.plan.bench:
                self._bench(finding, build, folder)
        except UnableError as error:
            finding.obstacles.append(str(error))
        except (KeyboardInterrupt, SystemExit):
            finding.results = finding.results or left_behind(folder)
            raise
        finally:
            finding.hold_against(reference)

    def _bench(self, finding: Finding, build: Build, folder: Path) -> None:
        log = folder / "bench.log"
        if self.plan.job.run_command(build, ["bench", "--out", folder], log, SPARE_SECONDS):
            finding.faults.append(f"the benchmark found a fault: see {log}")
        finding.results = load(folder)

    def _hunt(self, finding: Finding) -> None:
        """The date is the seed, so each night searches new ground, and any night can be repeated."""
        assert finding.build
        plan, log = self.plan, self.folder / "hunt.log"
        command = ["hunt", f"--seed={datetime.now(UTC):%Y%m%d}", f"--seconds={plan.hunt_seconds}"]
        command += [f"--out={self.folder / 'hunt'}", *(f"--known={folder}" for folder in plan.known)]
        print(f"{finding.title}: hunting for {plan.hunt_seconds} s", flush=True)
        try:
            if plan.job.run_command(finding.build, command, log, 2 * plan.hunt_seconds + SPARE_SECONDS):
                advice = "to silence a finding, put its script in a folder for `--known`"
                finding.faults.append(f"the hunt found something new: see {log} ({advice})")
        except UnableError as error:
            finding.obstacles.append(str(error))


def _is_the_same(build: Build, pinned: Finding) -> bool:
    if isinstance(pinned.build, Installed) and isinstance(build, Indexed) and pinned.results:
        used = pinned.results.environment
        return (used.dsl, _cuda(used)) == (str(build.version), build.cuda)
    return build == pinned.build


def _yank_warnings(used: Environment) -> list[str]:
    with suppress(InvalidVersion):
        return index.yank_warnings(Indexed(Version(used.dsl)))
    return []


def _cuda(used: Environment) -> int:
    return int(used.cuda.partition(".")[0] or DEFAULT_CUDA)


def _baseline_news(troubled: list[Finding]) -> str:
    if not troubled:
        return "This night is the new baseline."
    would_help = any(one.can_be_accepted for one in troubled) and not any(one.obstacles for one in troubled)
    return "The baseline stays." + (" `nightly --accept` would move it." if would_help else "")
