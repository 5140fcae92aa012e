"""Which barrier of which blocks each step of Blackwell's pipelines signals."""

from cutecheck.cases.blackwell.handshakes import HANDSHAKE_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.questions import CompilingQuestions


@each(CompilingQuestions, HANDSHAKE_CASES)
def test_signals(check, verify):
    verify(check)
