"""One night: the pinned and the newest release, each held against the last good night."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from cutecheck.base.errors import EXIT_CLEAN, EXIT_UNABLE, EXIT_WRONG, UnableError
from cutecheck.base.files import write_atomically
from cutecheck.releases import index
from cutecheck.releases.baseline import ROLES, Archive
from cutecheck.releases.job import Job, gap
from cutecheck.releases.matrix import outcome
from cutecheck.releases.names import DEFAULT_CUDA, Build, Indexed, Installed, Latest, Wanted
from cutecheck.results.compare import Comparison, as_markdown, as_text, compare
from cutecheck.results.compare.performance import with_stacks_of
from cutecheck.results.record import Environment, Results, load
from cutecheck.results.report.page import render_matrix, render_run
from cutecheck.results.words import one_line


@dataclass(frozen=True)
class Plan:
    job: Job
    pinned: Wanted
    newest: Wanted | None  # by default, the latest release of the pinned one's CUDA build
    prereleases: bool = False
    bench: bool = False
    hunt_seconds: int = 0
    known: Sequence[str] = ()  # more folders of known bugs, for the hunt


@dataclass
class Finding:
    """What one of the two releases did tonight."""

    role: str
    build: Build | None = None
    results: Results | None = None
    comparison: Comparison | None = None
    faults: list[str] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)
    can_be_accepted: bool = False  # a fault of the hunt or the benchmark comes back whatever the baseline

    @property
    def title(self) -> str:
        return f"{self.role} ({self.build})" if self.build else self.role

    @property
    def exit_code(self) -> int:
        return EXIT_WRONG if self.faults else EXIT_UNABLE if self.obstacles else EXIT_CLEAN

    @property
    def verdict(self) -> str:
        return one_line("; ".join([*self.faults, *self.obstacles])) or "clean"


def run_night(plan: Plan, archive: Archive) -> int:
    archive.clear_summary()
    baselines = {role: archive.baseline(role) for role in ROLES}
    night = archive.start_night()
    pinned = _examine(plan, Finding("pinned"), plan.pinned, night, baselines["pinned"])
    findings = [pinned]
    if pinned.results and pinned.results.errors and not (pinned.results.tests or pinned.faults):
        return _conclude(findings, night, archive)  # no release is known to load these tests
    wanted = plan.newest or Latest(_cuda(pinned.results.environment) if pinned.results else DEFAULT_CUDA)
    newest = _examine(plan, Finding("newest"), wanted, night, _newest_reference(baselines, pinned), pinned)
    if newest is not pinned:
        findings.append(newest)
    if plan.hunt_seconds and newest.results:
        _hunt(plan, newest, night)
    return _conclude(findings, night, archive)


def _newest_reference(baselines: dict[str, Results | None], pinned: Finding) -> Results | None:
    """Its own baseline, and tonight's pinned results for whatever that says nothing about."""
    baseline, tonight = baselines["newest"], pinned.results
    if not (baseline and tonight):
        return baseline or tonight
    # A test that ran in the pinned baseline alone is a difference that has been accepted.
    ran = {test.id for run in baselines.values() if run for test in run.tests if test.outcome != "not_run"}
    return replace(
        baseline,
        tests=baseline.tests + [test for test in tonight.tests if test.id not in ran],
        kernels=tonight.kernels | with_stacks_of(tonight, baseline.kernels),
        bench=baseline.bench or tonight.bench,
    )


def _examine(
    plan: Plan,
    finding: Finding,
    wanted: Wanted,
    night: Path,
    reference: Results | None,
    pinned: Finding | None = None,
) -> Finding:
    folder = night / finding.role
    try:
        finding.build = build = index.resolve(wanted, plan.prereleases)
        if pinned and _is_the_same(build, pinned):
            print(f"{finding.title}: the same as the pinned release", flush=True)
            folder.symlink_to(pinned.role)
            return pinned
        print(f"{finding.title}: running, in {folder}", flush=True)
        finding.results = plan.job.run(build, folder)
        print(f"{finding.title}: {outcome(finding.results)}", flush=True)
        if plan.bench:
            _bench(plan.job, build, finding, folder)
    except UnableError as error:
        finding.obstacles.append(str(error))
    if finding.results:
        _judge(finding, finding.results, reference)
    return finding


def _is_the_same(build: Build, pinned: Finding) -> bool:
    if isinstance(pinned.build, Installed) and isinstance(build, Indexed) and pinned.results:
        used = pinned.results.environment
        return (used.dsl, _cuda(used)) == (str(build.version), build.cuda)
    return build == pinned.build


def _cuda(used: Environment) -> int:
    return int(used.cuda.partition(".")[0] or DEFAULT_CUDA)


def _bench(job: Job, build: Build, finding: Finding, folder: Path) -> None:
    if job.run_command(build, ["bench", "--out", folder], folder / "bench.log"):
        finding.faults.append(f"the benchmark found a fault: see {folder / 'bench.log'}")
    finding.results = load(folder)


def _hunt(plan: Plan, finding: Finding, night: Path) -> None:
    """The date is the seed, so each night searches new ground, and any night can be repeated."""
    assert finding.build
    command = ["hunt", f"--seed={datetime.now(UTC):%Y%m%d}", f"--seconds={plan.hunt_seconds}"]
    command += [f"--out={night / 'hunt'}", *(f"--known={folder}" for folder in plan.known)]
    print(f"{finding.title}: hunting for {plan.hunt_seconds} s", flush=True)
    try:
        if plan.job.run_command(finding.build, command, night / "hunt.log"):
            advice = "to silence a finding, put its script in a folder for `--known`"
            finding.faults.append(f"the hunt found something new: see {night / 'hunt.log'} ({advice})")
    except UnableError as error:
        finding.obstacles.append(str(error))


def _judge(finding: Finding, results: Results, reference: Results | None) -> None:
    if why := gap(results):
        finding.obstacles.append(why)
    if reference:
        finding.comparison = comparison = compare(reference, results)
        if comparison.regressed:
            finding.faults.append(comparison.verdict.rstrip("."))
            finding.can_be_accepted = True
    elif not results.errors and (failures := [test for test in results.tests if test.outcome == "failed"]):
        first = f"{failures[0].id}: {failures[0].reason}"
        finding.faults.append(f"{len(failures):,} failed, with no baseline yet; the first is {first}")
        finding.can_be_accepted = True


def _conclude(findings: list[Finding], night: Path, archive: Archive) -> int:
    worst = min(findings, key=lambda finding: (EXIT_WRONG, EXIT_UNABLE, EXIT_CLEAN).index(finding.exit_code))
    if worst.exit_code == EXIT_CLEAN:
        archive.accept(night, keep_figures=True)
        worst = findings[-1]
    _write_reports(findings, worst, night, archive.folder)
    for finding in findings:
        if finding.comparison:
            print(f"\n== {finding.title}\n{as_text(finding.comparison)}")
    print("", *(f"{finding.title}: {finding.verdict}" for finding in findings), sep="\n")
    print(f"{_baseline_news(findings)} The report is {archive.folder / 'report.html'}", flush=True)
    if worst.exit_code == EXIT_UNABLE:
        raise UnableError(f"{worst.title}: {worst.verdict}")
    return worst.exit_code


def _baseline_news(findings: list[Finding]) -> str:
    if all(finding.exit_code == EXIT_CLEAN for finding in findings):
        return "This night is the new baseline."
    would_help = any(one.can_be_accepted for one in findings) and not any(one.obstacles for one in findings)
    return "The baseline stays." + (" `nightly --accept` would move it." if would_help else "")


def _write_reports(findings: list[Finding], worst: Finding, night: Path, latest: Path) -> None:
    pages = {finding.role: _page(finding) for finding in findings}
    for finding in findings:
        if finding.results:
            write_atomically(night / finding.role / "report.html", pages[finding.role])
    summary = "\n".join(map(_markdown, findings))
    for folder in (night, latest):
        write_atomically(folder / "report.html", pages[worst.role])
        write_atomically(folder / "summary.md", summary)


def _page(finding: Finding) -> str:
    if not finding.results:
        return render_matrix({finding.title: finding.verdict})
    # The hunt's verdict, for one, is in no test.
    news = [] if finding.exit_code == EXIT_CLEAN else [f"{finding.title}: {finding.verdict}"]
    results = replace(finding.results, warnings=news + finding.results.warnings)
    return render_run(results, finding.comparison, _headline(finding, results))


def _headline(finding: Finding, results: Results) -> str:
    """Nothing where the comparison's or the run's own headline agrees with the night."""
    if finding.faults:
        return "" if finding.comparison and finding.comparison.regressed else "FAILED"
    if finding.obstacles:
        return "" if gap(results) else "INCOMPLETE"
    return "No new failure" if results.count()["failed"] else ""


def _markdown(finding: Finding) -> str:
    """One line in a `pre` block, where no Markdown is live."""
    line = html.escape(one_line(f"{finding.title}: {finding.verdict}", 800), quote=False)
    details = as_markdown(finding.comparison) if finding.comparison else ""
    return f"# The {finding.role} release\n\n<pre>{line}</pre>\n\n{details}"
