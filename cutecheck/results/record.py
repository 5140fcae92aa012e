"""`results.json`: what one run found. Users keep these for years; docs/results.md has the rules."""

import contextlib
import json
import typing
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from cutecheck import __version__
from cutecheck.base.errors import UnableError
from cutecheck.base.files import write_atomically
from cutecheck.results.decoding import from_json

FORMAT = "cutecheck-results"
SCHEMA = 2
READABLE_SCHEMAS = (1, 2)  # 2 added the depth `host`, so a file of 1 is one of 2 as it stands
FILE_NAME = "results.json"
JOURNAL_NAME = "results.journal"  # beside it until the run ends: its id, then a line for each test
MOST_BYTES = 512 * 2**20  # of a file that is read, since it takes several times that in memory
# Failures that belong to no test have ids that begin so. They are absent from a run that is free of them.
OUTSIDE_TESTS = ("process::", "compute-sanitizer::")

Depth = Literal["layout", "compile", "host", "run", "other"]
Outcome = Literal["passed", "failed", "known_bug", "not_run"]
DEPTHS: tuple[Depth, ...] = typing.get_args(Depth)
OUTCOMES: tuple[Outcome, ...] = typing.get_args(Outcome)


@dataclass
class Environment:
    """What the workers really imported, and ran on. A text is empty where it could not be learned."""

    dsl: str = ""
    cuda: str = ""  # of the DSL's compiler build, such as "12.9"
    dsl_path: str = ""
    gpus: list[str] = field(default_factory=list)  # such as "NVIDIA H200 (9.0)"
    no_gpu: str = ""  # why there is none
    driver: str = ""
    torch: str = ""
    python: str = ""
    cutecheck: str = __version__
    target: str = ""  # of the card that `--target` stood in for


@dataclass
class Selection:
    args: list[str] = field(default_factory=list)  # the user's own pytest arguments
    full: bool = False
    sanitize: list[str] = field(default_factory=list)
    project: str = ""  # the rootdir of the user's tests, as seen from where they ran; empty for the suite


@dataclass
class Picture:
    """Where a tensor is wrong: `X` for a cell with a wrong element, `.` for one without."""

    title: str
    row_axis: str
    column_axis: str
    row_step: int  # elements in a cell
    column_step: int
    cells: list[str]


@dataclass
class TestResult:
    __test__ = False

    id: str
    depth: Depth
    outcome: Outcome
    reason: str = ""  # one line
    seconds: float = 0.0
    message: str = ""  # a failure's whole report
    rerun: str = ""  # the command that runs a failed test again
    repro: str = ""  # the command that writes a failed test of the suite as a standalone script
    repeated: bool | None = None  # whether a failure on a GPU came again, alone in a fresh process
    picture: Picture | None = None
    instruction: str = ""  # the row of the coverage grid
    gpu: str = ""
    known_bug: str = ""  # a key of Results.known_bugs
    compared: int = 0  # output values, at the host and the run depth
    notes: list[str] = field(default_factory=list)


@dataclass
class KernelResult:
    """The resources are None where cuobjdump is missing."""

    target: str
    ptx_sha256: str
    registers: int | None = None
    stack_bytes: int | None = None
    shared_bytes: int | None = None
    # The rest is of a user's own kernels.
    spills: int | None = None  # instructions that store or load a spilled register
    mmas: int | None = None  # this and the next two count instructions of the PTX
    copies: int | None = None
    barriers: int | None = None
    compile_seconds: float | None = None  # of its host function, tracing included
    function: str = ""
    arguments: str = ""  # `name=value`, joined by `; `
    test: str = ""  # the first by name that compiled it; empty for a script, and during collection
    turn: int | None = None  # among that test's compiles of the function, from 1
    not_recorded: str = ""  # why there are no figures


@dataclass(frozen=True, order=True)
class CodeWarning:
    """About a line of the user's own. It changes no outcome."""

    kind: Literal["deprecation", "known_bug"]
    file: str
    line: int
    message: str
    entry: str = ""  # the ledger's script
    workaround: str = ""
    source: str = ""  # the line itself


@dataclass
class KnownBug:
    title: str
    upstream: str = ""


@dataclass
class LoadError:
    """An import, conftest or collection error: tests that never became tests."""

    where: str
    reason: str  # the exception, on one line
    message: str = ""
    line: str = ""  # the project's own that led to it, as `file:number: source`


@dataclass
class Measurement:
    """One shape of the benchmark. A spread is an interquartile range, and `noise` is in units of `ratio`."""

    dtype: str
    shape: list[int]  # M, N, K
    gpu: str
    tflops: float
    tflops_spread: float
    cublas_tflops: float
    cublas_tflops_spread: float
    ratio: float
    noise: float


@dataclass
class Figure:
    """A time of the benchmark, beside its peer's. A `ratio` above 1 is faster than the peer."""

    part: str  # "compile", "launch" or "memory"
    name: str
    on: str  # the hardware, and the Python, that the ratio depends on
    seconds: float
    peer: str
    peer_seconds: float
    ratio: float
    noise: float


@dataclass
class Results:
    started: str  # ISO 8601, in UTC
    complete: bool
    environment: Environment
    selection: Selection
    tests: list[TestResult]
    incomplete_reason: str = ""
    seconds: float = 0.0
    kernels: dict[str, KernelResult] = field(default_factory=dict)  # by case id, or a user's by name
    known_bugs: dict[str, KnownBug] = field(default_factory=dict)  # by script name
    errors: list[LoadError] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # collected, but never reported
    warnings: list[str] = field(default_factory=list)
    bench: list[Measurement] = field(default_factory=list)
    run_id: str = ""  # by which the command that started the run knows its own record
    stopped: bool = False  # as by -x or a signal. The missing tests were then never reached, rather than lost
    code_warnings: list[CodeWarning] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)  # the benchmark's, beside the GEMM's in `bench`

    @property
    def has_benchmark(self) -> bool:
        return bool(self.bench or self.figures)

    @classmethod
    def blank(cls, selection: Selection, run_id: str) -> "Results":
        """Of a run that starts now, and that is incomplete until it says otherwise."""
        started = datetime.now(UTC).isoformat(timespec="seconds")
        return cls(
            started, False, Environment(), selection, [], "the run was cut off", run_id=run_id, stopped=True
        )

    def count(self, depth: Depth | None = None) -> Counter[Outcome]:
        return Counter(test.outcome for test in self.tests if depth in (None, test.depth))

    def save(self, folder: Path) -> None:
        """One test a line, so that two files can be read and diffed with ordinary tools."""
        head = {"format": FORMAT, "schema": SCHEMA, **vars(self)}
        head["kernels"] = {name: _brief_kernel(kernel) for name, kernel in self.kernels.items()}
        tests = ",\n".join(json.dumps(_brief(test), default=vars) for test in head.pop("tests"))
        text = json.dumps(head, indent=1, default=vars).removesuffix("\n}")
        write_atomically(folder / FILE_NAME, f'{text},\n "tests": [\n{tests}\n]}}\n')


def load(path: Path) -> Results:
    """Read a results file, or the one in a folder."""
    path = path / FILE_NAME if path.is_dir() else path
    try:
        if path.stat().st_size > MOST_BYTES or path.is_char_device():
            raise UnableError(
                f"{path} is not a file of at most {MOST_BYTES >> 20} MiB, the limit for results"
            )
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise UnableError(f"can't read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise UnableError(f"{path} is truncated, or is not JSON: {error}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise UnableError(f"{path} is not a cutecheck results file")
    schema = document.get("schema")
    if schema not in READABLE_SCHEMAS:
        advice = ", which is newer: upgrade cutecheck" if isinstance(schema, int) and schema > SCHEMA else ""
        raise UnableError(f"{path} has schema {schema!r}{advice}; this release reads up to {SCHEMA}")
    try:
        results = from_json(Results, document)
    except (TypeError, OverflowError) as error:
        raise UnableError(f"{path} is damaged: {error}") from error
    if not results.complete:
        _add_journal(results, path.with_name(JOURNAL_NAME))
    return results


def _add_journal(results: Results, path: Path) -> None:
    """The tests that ended after the last save of a run that then died, perhaps in the middle of a line."""
    ended: dict[str, TestResult] = {}
    with contextlib.suppress(OSError, ValueError, TypeError):
        run_id, *lines = path.read_text().splitlines()
        for line in lines if run_id == results.run_id else []:
            test = from_json(TestResult, json.loads(line))
            ended[test.id] = test
    if ended:
        results.tests = list(({test.id: test for test in results.tests} | ended).values())
        results.missing = [name for name in results.missing if name not in ended]


def _brief_kernel(kernel: KernelResult) -> dict[str, Any]:
    always = ("target", "ptx_sha256", "registers", "stack_bytes", "shared_bytes")
    return {key: value for key, value in vars(kernel).items() if value not in (None, "") or key in always}


def _brief(test: TestResult) -> dict[str, Any]:
    always = ("id", "reason", "seconds")
    return {key: value for key, value in vars(test).items() if value or value is False or key in always}
