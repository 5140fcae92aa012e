"""What the compiler takes for granted: the range of an index, the cost of a loop, the alignment of a view."""

import pytest

from cutecheck.cases.assumptions import ASSUMPTION_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.questions import CompilingQuestions


@pytest.mark.filterwarnings("ignore:Dynamic variable in block size")
@each(CompilingQuestions, ASSUMPTION_CASES)
def test_assumptions(check, verify):
    verify(check)
