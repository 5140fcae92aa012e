"""How a script failed, and whether two failures are the same, for `bisect`, `matrix` and `reduce`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.host.isolate import Ending, describe_status
from cutecheck.releases.bisect import Trial, Verdict
from cutecheck.releases.receipt import Frame, Receipt
from cutecheck.results.reasons import BANNER, WRAPPED, diagnostic_in, error_in_output, first_line
from cutecheck.results.words import COLOUR_CODE, one_line

CANNOT_TELL = 125  # as `git bisect run` reads it
OUR_CODES = re.compile(
    rf"^# /// cutecheck|(?:[eE]xit(?: |\((?:.* else )?)|return ){CANNOT_TELL}\b", re.MULTILINE
)
MISSING_NAME = re.compile(
    r"ImportError|ModuleNotFoundError|No module named|cannot import name|unexpected keyword argument"
    r"|(?<!'NoneType' object )has no attribute|^AttributeError: \w+$"
)
MISSING_GPU = re.compile(
    r"CudaDriverDependencyError|cudaErrorInsufficientDriver|cudaErrorNoDevice|CUDA_ERROR_NO_DEVICE"
    r"|not compiled with CUDA|no NVIDIA driver|No CUDA GPUs|libcuda\.so|is an NVIDIA driver library"
    r"|(?:no|needs? an?|requires? an?) (?:CUDA |NVIDIA )?GPU|GPU is required|CUDA (?:is )?not available",
    re.IGNORECASE,
)
LAST_WORDS = re.compile(r"LLVM ERROR: .*|Assertion .* failed.*|UNREACHABLE executed.*|what\(\): .*")
PRINTED_EXCEPTION = re.compile(r"(?:[\w.<>]+\.)?(\w+)(?::|$)", re.MULTILINE)
CRASH_FRAME = re.compile(r'^  File "(.*)", line \d+ in (\S+)$', re.MULTILINE)
# What differs from run to run, or when a line moves.
PASSING = re.compile(
    r'(?:"(?:[^"\\\n]|\\.)*"\()?"[^"\n]*":\d+:\d+\)?|[^\s"\'(]*/[^\s"\']*\.\w+(?::\d+)*|/tmp/[^\s"\']*'
    r"|\bline \d+|\b0x[0-9a-f]{9,}|%\w+|\b\d+\.\d+ ?[mun]?s\b"
)
LAYOUT = re.compile(r"^[ |^~]+$|__main__\.(?:[\w<>]+\.)*", re.MULTILINE)  # carets, and the way to a class
NUMBERS = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
WRAPPER = re.compile(r"_?DSL\w+|MLIRError|Compil\w+Error")  # each release has other ones for the same words
PREAMBLE = re.compile(r"^(?:DSL\w+: |error(?:\[\w+\])?: )+")
GUTTER = re.compile(r"^(?:\s*(?:>\s*)?\d+ \|(?: |$)|\s+)")
QUOTED_SOURCE = re.compile(r'"(?:[^"\\\n]|\\.)*"\("[^"\n]*":\d+:\d+\)')


class Kind(Enum):
    OUTPUT = auto()  # that --bad-if matches
    HANG = auto()
    SIGNAL = auto()
    DIAGNOSTIC = auto()  # the compiler's, or the DSL's
    EXCEPTION = auto()
    EXIT = auto()  # the script's own verdict


@dataclass(frozen=True)
class Symptom:
    kind: Kind
    text: str  # for people
    gist: str  # what every release with the same bug shows
    particulars: tuple[str, ...] = ()  # what one release shows besides, the least precise first
    words: str = ""  # of an error, as it was printed
    lacks: str = ""  # "name" or "GPU", if it only says that something is missing
    by_our_codes: bool = False  # its script says itself where it can't tell, so any other failure is bad too

    def is_like(self, other: "Symptom") -> bool:
        return (self.kind, self.gist) == (other.kind, other.gist)


@dataclass(frozen=True)
class Run:
    script: Path
    source: str
    seconds: float  # its limit
    ending: Ending  # whose stdout has both streams
    receipt: Receipt


@dataclass(frozen=True)
class Seen:
    """One run, before it is held against any other."""

    reason: str  # how it ended, on one line
    symptom: Symptom | None
    output: str = ""
    is_clean: bool = False  # it exited 0
    says_bug: bool = False  # it follows our exit codes, and gave its verdict

    @property
    def has_hung(self) -> bool:
        return bool(self.symptom and self.symptom.kind == Kind.HANG)

    @property
    def lacks(self) -> str:
        return self.symptom.lacks if self.symptom else ""

    def against(self, symptom: Symptom | None) -> Trial:
        own = self.symptom
        if not own:
            return Trial(Verdict.GOOD if self.is_clean else Verdict.UNKNOWN, self.reason)
        if self.says_bug or (symptom and own.lacks != "GPU" and own.is_like(symptom)):
            return Trial(Verdict.BAD, self.reason)
        if symptom and symptom.by_our_codes and not own.lacks:
            return Trial(Verdict.BAD, self.reason)
        why = {"": "another failure", "name": "a missing name", "GPU": "no driver or GPU"}[own.lacks]
        return Trial(Verdict.UNKNOWN, f"{why}: {self.reason}")


def parse_pattern(text: str | None) -> re.Pattern[str] | None:
    try:
        pattern = None if text is None else re.compile(text, re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise UnableError(f"--bad-if {text!r} is not a regular expression: {error}") from error
    if pattern and pattern.search("") and pattern.search("\0"):
        raise UnableError(f"--bad-if {text!r} matches any output")
    return pattern


def observe(run: Run, bad_if: re.Pattern[str] | None) -> Seen:
    ending, output = run.ending, COLOUR_CODE.sub("", run.ending.stdout).rstrip()
    how = f"no end after {run.seconds:g} s" if ending.timed_out else describe_status(ending.status)
    last_line, is_clean = output.rpartition("\n")[2], not ending.status and not ending.timed_out
    if bad_if and (matched := _matching(bad_if, _without_quotations(output, run))):
        return Seen(one_line(f"{how}: {matched.words}"), matched, output)
    symptom = None if is_clean else _failure(run, output)
    said = last_line if not symptom or symptom.kind == Kind.EXIT else symptom.text.removeprefix(how)
    reason = one_line(f"{how}: {said.removeprefix(': ')}" if said else how)
    if bad_if and not is_clean:
        return Seen(f"no match, and {reason}", None, output)
    says_bug = bool(symptom and symptom.kind == Kind.EXIT and _follows_our_codes(run, last_line))
    # A reporter's script may print BUG too, and yet have no way to say that it can't tell.
    if symptom and (OUR_CODES.search(run.source) or (says_bug and f"{CANNOT_TELL}" in run.source)):
        symptom = replace(symptom, by_our_codes=True)
    return Seen(reason, symptom, output, is_clean, says_bug)


def _matching(pattern: re.Pattern[str], output: str) -> Symptom | None:
    found = pattern.search(output)
    if not found:
        return None
    start, end = output.rfind("\n", 0, found.start()) + 1, f"{output}\n".find("\n", found.end())
    lines = output[start:end]
    return Symptom(
        Kind.OUTPUT, f"output that matches {one_line(pattern.pattern)}", "", _degrees(lines), lines
    )


def _without_quotations(output: str, run: Run) -> str:
    """An error quotes the script, whose text may well hold the pattern that it was to print."""
    source = {line.strip() for line in run.source.splitlines()} | {""}

    def quotes(line: str) -> bool:
        is_source = GUTTER.match(line) and GUTTER.sub("", line).strip() in source
        return bool(is_source) or line.startswith(f'  File "{run.script}"')

    kept = "\n".join(line for line in output.splitlines() if not quotes(line))
    return QUOTED_SOURCE.sub("unknown", kept)


def _failure(run: Run, output: str) -> Symptom | None:
    ending, receipt = run.ending, run.receipt
    if ending.timed_out:
        return Symptom(Kind.HANG, f"no end after {run.seconds:g} s", "")
    if ending.status < 0:
        return _crash(run, output)
    if ending.status == CANNOT_TELL:
        return None
    if receipt.exception:
        return _error(receipt.exception, COLOUR_CODE.sub("", receipt.message), output, run)
    last_line = output.rpartition("\n")[2]
    if not receipt.has_exited and not last_line.startswith("BUG"):
        if fatal := LAST_WORDS.findall(output):
            return _diagnostic(fatal[-1])
        printed = PRINTED_EXCEPTION.match(error_in_output(output))
        if printed and run.script.suffix != ".py" and not _follows_our_codes(run, last_line):
            return _error(printed[1], printed.string[printed.end() :], output, run)
    said = first_line(error_in_output(output)) + f"\n{last_line}"
    lacks = "" if _follows_our_codes(run, last_line) else _lack(said)
    how = describe_status(ending.status)
    return Symptom(
        Kind.EXIT, one_line(f"its own {how}"), lacks, (how, *_degrees(last_line)), last_line, lacks
    )


def _follows_our_codes(run: Run, last_line: str) -> bool:
    """Such a script can say itself that it can't tell."""
    return last_line.startswith("BUG") or bool(OUR_CODES.search(run.source))


def _crash(run: Run, output: str) -> Symptom:
    signal = describe_status(run.ending.status)
    before, _, stack = output.rpartition("Fatal Python error: ")
    frames = [Frame(*found) for found in CRASH_FRAME.findall(stack.partition("Current thread")[2])]
    words = "".join(LAST_WORDS.findall((before or output)[-2000:])[-1:])
    text = one_line(f"{signal}: {words}" if words else signal)
    return Symptom(Kind.SIGNAL, text, signal, (_site(frames[:1], run), *_degrees(words)), words)


def _error(exception: str, message: str, output: str, run: Run) -> Symptom:
    """Up to 4.5 the compiler speaks on stderr, and the exception holds only a banner."""
    headline, frames = first_line(WRAPPED.sub(" ", message)), run.receipt.frames
    is_bare, is_wrapper = BANNER.search(message.strip().partition("\n")[0]), WRAPPER.fullmatch(exception)
    said = diagnostic_in(message) if is_bare or is_wrapper else ""
    if is_bare and not said:
        said = next(filter(None, map(diagnostic_in, reversed(output.splitlines()))), "")
    # One refusal serves for many causes, and only its advice names this one. A diagnostic's rest is IR.
    whole = "" if said else _without_quotations(message, run)
    if said or is_wrapper:
        lacks = "GPU" * bool(MISSING_GPU.search(message))
        return _diagnostic(PREAMBLE.sub("", said or headline), _site(frames[-1:], run), whole, lacks)
    # Nothing but its line tells one bare `assert` from another.
    line = frames[-1].line if frames and not headline else ""
    text = f"{exception}: {headline}" if headline else f"{exception} at `{line}`" if line else exception
    particulars = _site(frames[-1:], run), *_degrees(headline), *_degrees(whole)
    gist = f"{exception} {_gist(headline)} {line}"
    words = f"{exception}: {headline}" if headline else exception
    return Symptom(Kind.EXCEPTION, one_line(text), gist, particulars, words, _lack(text))


def _diagnostic(words: str, site: str = "", whole: str = "", lacks: str = "") -> Symptom:
    particulars = site, *_degrees(words), *_degrees(whole)
    return Symptom(Kind.DIAGNOSTIC, one_line(words), _gist(words), particulars, words, lacks or _lack(words))


def _lack(text: str) -> str:
    return "GPU" if MISSING_GPU.search(text) else "name" if MISSING_NAME.search(text) else ""


def _site(innermost: Sequence[Frame], run: Run) -> str:
    """The script's own functions may be inlined, so they all count as one place."""
    return "".join(f"{Path(x.file).name}:{x.function}" for x in innermost if x.file != str(run.script))


def _gist(words: str) -> str:
    """Releases add advice after the first sentence, and number things anew."""
    return _degrees(first_sentence(words))[0]


def first_sentence(words: str) -> str:
    return re.split(r"\.(?:\s|$)", words, maxsplit=1)[0]


def _degrees(text: str) -> tuple[str, str]:
    """Without its numbers, and with them."""
    lasting = " ".join(PASSING.sub("*", LAYOUT.sub("", text[:10_000])).split())
    return NUMBERS.sub("*", lasting), lasting
