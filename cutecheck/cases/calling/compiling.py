"""A compile obeys its options and is never replaced by an older one. It and the import leave nothing."""

import string
from collections.abc import Iterator
from typing import Any

from cutecheck.cases.calling.routes import bug_that_gives, on_routes
from cutecheck.check.kinds.questions import CompilingQuestions, HostQuestions, Question, QuestionCase
from cutecheck.standalone.calling.caching import values_after_changes, values_in_new_processes
from cutecheck.standalone.calling.importing import changed_by_import
from cutecheck.standalone.calling.options import (
    features_of_ptx,
    kernel_named_after,
    locals_outlive,
    target_outlives,
    threads_grow,
)
from cutecheck.standalone.questions import REFUSED

CHANGES = ("global", "attribute", "closure", "callback", "extent", "type", "alignment", "source", "helper")


def change_questions(route: str) -> Iterator[Question]:
    """It ends where it began, when the cache does have the code."""
    for change in CHANGES:
        yield Question(change, (route, change, [16, 64, 16]), [16, 64, 16])
    # Python hashes the first two alike, the next two agree in 32 bits, and the last two as floats.
    alike = [-1, -2, 7, 2**32 + 7, 2**60, 2**60 + 1]
    yield Question("constant", (route, "constant", alike), alike)


def process_questions() -> Iterator[Question]:
    edits = [(10, 1), (20, 1), (20, 2), (10, 1)]
    yield Question("edits", (edits,), [body + helper for body, helper in edits])


def option_questions() -> Iterator[Question]:
    """The last asks for nothing, so that an option which outlives its compile shows."""

    def features(target: str = "sm_80", **others: str) -> dict[str, Any]:
        return {
            "traced for": (int(target[3]), int(target[4])),
            "target": target,
            **others,
            "threads": "32, 2, 1",
        }

    yield Question("target", ("--gpu-arch sm_90a", {}), features("sm_90a"))
    yield Question("lines", ("--gpu-arch sm_86 --generate-line-info", {}), features("sm_86", lines="loc"))
    asserting = features(assertions="trap")
    yield Question("assertions", ("--gpu-arch sm_80 --enable-assertions --opt-level 1", {}), asserting)
    classes = [("GPUArch", "sm_89"), ("GenerateLineInfo", True), ("OptLevel", 2)]
    yield Question("classes", (classes, {}), features("sm_89", lines="loc"))
    yield Question(
        "least-blocks",
        ("--gpu-arch sm_80", {"min_blocks_per_mp": 3}),
        features() | {"least blocks": "3"},
        since="4.9.0",
    )
    for name, text in {
        "unknown": "--no-such-option",
        "ptxas": "--ptxas-options=--nonsense",
    }.items():
        yield Question(name, (f"--gpu-arch sm_80 {text}", {}), REFUSED)
    yield Question("none", ("--gpu-arch sm_80", {}), features())


def ending_questions() -> Iterator[Question]:
    yield from (Question(ending, (ending,), False) for ending in ("success", "exception", "bad launch"))
    known = bug_that_gives("refused_compile_keeps_options", True)
    yield Question("missing argument", ("missing argument",), False, bugs=[known])


def name_questions() -> Iterator[Question]:
    left_in = "&*+^`|~é"
    others = "".join(mark for mark in f"{string.punctuation} \n" if mark not in left_in)
    yield Question("punctuation", (others,), "a kernel")
    for mark in left_in:
        known = bug_that_gives("constexpr_text_breaks_kernel_name", "an illegal name")
        yield Question(f"a{mark}b", (f"a{mark}b",), "a kernel", bugs=[known])
    known = bug_that_gives("kernel_name_holds_operator", "an illegal name")
    yield Question("1e20", (1e20,), "a kernel", bugs=[known])


def thread_questions() -> Iterator[Question]:
    yield Question("compiles", (4,), False, bugs=[bug_that_gives("compile_leaves_threads", True)])


def frame_questions() -> Iterator[Question]:
    return (Question(decorator, (decorator,), False) for decorator in ("jit", "kernel"))


def import_questions() -> Iterator[Question]:
    """Each belongs to the program, and its children inherit the first."""
    known = bug_that_gives("import_writes_library_path", ["CUTE_DSL_LIBS"])
    yield Question("environment", ("environment",), [], bugs=[known])
    yield from (Question(kind, (kind,), []) for kind in ("signals", "logging", "process"))


CACHE_CASES = [
    *on_routes(values_after_changes, "changes", "the DSL's cache", change_questions, ["direct", "compiled"]),
    QuestionCase(values_in_new_processes, "on-disk", "the DSL's cache", HostQuestions, process_questions),
]
COMPILE_CASES = [
    QuestionCase(features_of_ptx, "options", "compiles", CompilingQuestions, option_questions),
    QuestionCase(target_outlives, "endings", "compiles", CompilingQuestions, ending_questions),
    QuestionCase(kernel_named_after, "names", "compiles", CompilingQuestions, name_questions),
    QuestionCase(threads_grow, "threads", "compiles", CompilingQuestions, thread_questions),
    QuestionCase(locals_outlive, "locals", "compiles", CompilingQuestions, frame_questions),
    QuestionCase(changed_by_import, "import", "compiles", CompilingQuestions, import_questions),
]
