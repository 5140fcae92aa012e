"""A compile's options, what it leaves behind, and the DSL's own cache."""

import pytest

from cutecheck.cases.calling.compiling import CACHE_CASES, COMPILE_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.questions import CompilingQuestions, HostQuestions


@each(HostQuestions, CACHE_CASES, {"changes-direct"})
def test_cache(check, verify):
    verify(check)


@pytest.mark.filterwarnings("ignore:Skip auto")
@each(CompilingQuestions, COMPILE_CASES)
def test_compile(check, verify):
    verify(check)
