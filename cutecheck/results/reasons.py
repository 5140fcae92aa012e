"""Why something failed, in a line. For an error of the compiler that is its diagnostic, not its banner."""

import re

from cutecheck.results.words import COLOUR_CODE

# What releases 4.3 to 4.9 say first, whatever is wrong.
BANNER = re.compile(
    r"🧊|error\[INTERNAL\]|\[Internal Error\]"
    r"|PTX assembly failed|NVVM backend compilation failed|NVVM Compilation Error"
    r"|(?:Operation creation failed|Verification failed|Failure while executing pass pipeline):?$"
    r"|ptxas rejected the PTX|libNVVM failed while"
)
# The innermost voice first: ptxas, libNVVM, an MLIR pass or verifier, then any exception that was wrapped.
DIAGNOSTICS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"\bptxas\b[^\n:]*\b(?:error|fatal) *: (.+)",
        r"libNVVM extra log: *(\S.*)",
        r"\berror: (?:unknown|loc\(.*?\)|\".*?\"\(.*?\)): (.+)",
        r"(?:^ *|\): )error: (.+)",
        r"Caused exception: (.+)",
    )
]
WRAPPED = re.compile(r"\n {7,}(?=[^\s|])(?!ptxas )")  # the DSL folds long lines
EXCEPTION = re.compile(r"[\w.<>]+(?=: )")
# In code that the DSL has rewritten, the carets under a line may start in the first column.
TRACEBACK = re.compile(r"^Traceback \(most recent call last\):\n(?:[ ^~].*\n)*", re.MULTILINE)
DSL_ERROR = re.compile(r"^error(?:\[\w+\])?: ", re.MULTILINE)  # as it prints one that nobody caught
MOST_CHARACTERS = 500


def reason_for(error: str, details: str = "") -> str:
    """`error` is an exception as text, or a stored reason. `details` is what else was said, as on stderr."""
    headline = first_line(error)
    if not any(map(BANNER.search, (headline, error.partition("\n")[0]))):
        return headline
    diagnostic, exception = diagnostic_in(f"{error}\n{details}"), EXCEPTION.match(headline)
    return (
        first_line(f"{exception[0]}: {diagnostic}" if exception else diagnostic) if diagnostic else headline
    )


def diagnostic_in(text: str) -> str:
    """What the compiler says in an error's text, or nothing."""
    text = WRAPPED.sub(" ", re.sub(r"^E {3}", "", COLOUR_CODE.sub("", text), flags=re.MULTILINE))
    said = (found.strip() for pattern in DIAGNOSTICS for found in pattern.findall(text))
    return next((found for found in said if not BANNER.search(found)), "")


def reason_in_output(output: str) -> str:
    """For a process that failed: its last exception, or else its last line."""
    output = COLOUR_CODE.sub("", output)
    return reason_for(error_in_output(output) or output.strip().rpartition("\n")[2], output)


def error_in_output(output: str) -> str:
    """The last exception that a process printed, with all that follows it; or nothing."""
    starts = [found.end() for found in TRACEBACK.finditer(output)][-1:]
    starts = starts or [found.start() for found in DSL_ERROR.finditer(output)][:1]
    return output[starts[0] :] if starts else ""


def first_line(text: str) -> str:
    """With the next, where it only introduces that, as in the DSL's `DSLRuntimeError:`."""
    first, *rest = [line.strip() for line in COLOUR_CODE.sub("", text).splitlines() if line.strip()] or [""]
    introduces = first.endswith(":") and rest and any(map(str.isalnum, rest[0]))
    return (f"{first} {rest[0]}" if introduces else first)[:MOST_CHARACTERS]
