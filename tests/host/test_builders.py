"""`if_generate` and its kin, `dsl_user_op`, and a type that says how it is carried."""

from cutecheck.cases.calling.builders import BUILDER_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.questions import HostQuestions


@each(HostQuestions, BUILDER_CASES)
def test_built(check, verify):
    verify(check)
