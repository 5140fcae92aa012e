"""A reason is the compiler's diagnostic. The errors are real ones, less their source frames and advice."""

import textwrap

import pytest

from cutecheck.results.reasons import reason_for, reason_in_output

ERRORS = {
    "ptxas-4.9": (
        """CompilerDiagnosticError: \x1b[91merror\x1b[0m: PTX assembly failed
  error: ptxas rejected the PTX generated for this kernel while compiling it to SASS.
  note: ptxas log:
        ptxas application ptx input, line 21; error   : Unknown modifier '.op'
        ptxas fatal   : Ptx assembly aborted due to errors""",
        "CompilerDiagnosticError: Unknown modifier '.op'",
    ),
    "ptxas-4.3": (
        """DSLRuntimeError: DSLRuntimeError: 🧊🧊🧊 ICE 🧊🧊🧊
  Caused exception: Failure while executing pass pipeline:
error: unknown: NVPTX compiler invocation failed, error log: ptxas application ptx input, line 21; \
error   : Unknown modifier '.op'""",
        "DSLRuntimeError: Unknown modifier '.op'",
    ),
    "nvvm-4.6": (
        """CompilerDiagnosticError: error: NVVM backend compilation failed
  error: libNVVM failed while compiling generated device IR.
  note: backend log:
        Failed to generate PTX from the compilation unit. (error 9: NVVM_ERROR_COMPILATION), libNVVM
        extra log: cvt_packfloat intrinsic needs atleast SM90 and PTX >= 78
  suggestion: check that CUDA_TOOLKIT_PATH is set correctly""",
        "CompilerDiagnosticError: cvt_packfloat intrinsic needs atleast SM90 and PTX >= 78",
    ),
    "nvvm-4.3": (
        "CompilationError: NVVM Compilation Error:\n----------------------\n\nIR Context (truncated):",
        "CompilationError: NVVM Compilation Error:",
    ),
    "verifier-4.9": (
        """DSLRuntimeError:
error[INTERNAL]: The compiler could not build valid IR for this code.
  error: IR verification failed: error: unknown: 'arith.addi' op operand #0 must be
         integer-like, but got 'f32'
  suggestion: Check the source location above""",
        "DSLRuntimeError: 'arith.addi' op operand #0 must be integer-like, but got 'f32'",
    ),
    "verifier-4.5": (
        """DSLRuntimeError: DSLRuntimeError: 🧊🧊🧊 ICE IR Verification Failed 🧊🧊🧊
Caused exception: Verification failed:
error: unknown: 'arith.addi' op operand #0 must be integer-like, but got 'f32'
 note: unknown: see current operation: %0""",
        "DSLRuntimeError: 'arith.addi' op operand #0 must be integer-like, but got 'f32'",
    ),
    "wrapped-4.3": (
        "DSLRuntimeError: 🧊🧊🧊 ICE 🧊🧊🧊\n  Caused exception: CudaDriverDependencyError: no driver",
        "DSLRuntimeError: CudaDriverDependencyError: no driver",
    ),
    "no-banner-4.9": (
        "DSLUserCodeError: \nerror[UNSUP_EARLY_EXIT]: Early exit is not allowed\n  error: more",
        "DSLUserCodeError: error[UNSUP_EARLY_EXIT]: Early exit is not allowed",
    ),
}
TRACEBACK = 'noise\nTraceback (most recent call last):\n  File "x.py", line 1, in <module>\n    f()\n'


@pytest.mark.parametrize(("error", "reason"), ERRORS.values(), ids=ERRORS)
def test_the_reason_is_the_same_from_an_exception_a_script_and_a_stored_failure(error, reason):
    assert reason_for(error) == reason
    assert reason_in_output(f"{TRACEBACK}{error}\n") == reason
    assert reason_for(reason, textwrap.indent(error, "E   ")) == reason


def test_a_stored_banner_gives_way_to_the_diagnostic_in_its_message():
    error, reason = ERRORS["nvvm-4.6"]
    assert reason_for(error.splitlines()[0], textwrap.indent(error, "E   ")) == reason


def test_older_releases_say_on_stderr_why_an_operation_was_refused():
    stderr = 'loc("f()"("e.py":8:59)): error: expects an input with static shape'
    reason = reason_for("ValueError: Operation creation failed", stderr)
    assert reason == "ValueError: expects an input with static shape"


def test_output_with_no_traceback():
    uncaught = ERRORS["verifier-4.9"][0].partition("\n")[2]
    assert reason_in_output(uncaught).startswith("'arith.addi' op operand #0")
    assert (reason_in_output("a\nlast words\n"), reason_in_output("")) == ("last words", "")
