"""The layouts, atoms and tiles that the helpers choose, and what they know of the card."""

from cutecheck.cases.helpers.choices import CHOICE_CASES, HARDWARE_CASES, STAGED_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.questions import GpuQuestions, TracingQuestions


@each(TracingQuestions, STAGED_CASES)
def test_staged_layouts(check, verify):
    verify(check)


@each(TracingQuestions, CHOICE_CASES)
def test_choices(check, verify):
    verify(check)


@each(GpuQuestions, HARDWARE_CASES)
def test_hardware(check, verify):
    verify(check)
