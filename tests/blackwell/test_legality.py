"""The DSL refuses what the manual forbids, and compiles each instruction for the targets that have it."""

from cutecheck.cases.blackwell.checks import CompileRefused, OperationRefused, VariantInstructions
from cutecheck.cases.blackwell.forbidden import OPERATION_CASES, USE_CASES
from cutecheck.cases.blackwell.targets import LACKING_CASES, TARGET_CASES
from cutecheck.cases.selecting import each


@each(OperationRefused, OPERATION_CASES)
def test_forbidden_operations(check, verify):
    verify(check)


@each(CompileRefused, USE_CASES)
def test_forbidden_uses(check, verify):
    verify(check)


@each(VariantInstructions, TARGET_CASES)
def test_target_has_it(check, verify):
    verify(check)


@each(CompileRefused, LACKING_CASES)
def test_target_lacks_it(check, verify):
    verify(check)
