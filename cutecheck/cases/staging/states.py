"""A pipeline's state over several wraps, forwards and backwards, for 1 to 8 stages."""

from collections.abc import Iterator
from functools import partial

from cutecheck.cases.staging.rings import STAGES
from cutecheck.check.kinds.questions import HostQuestions, Question, QuestionCase
from cutecheck.oracle.schedules import ring_states
from kernels.staging.states import states_after

# A producer's first wait must pass, though nothing has been released: so it waits for the phase before.
FIRST_PHASES = {"Producer": 1, "Consumer": 0}


def state_questions(role: str, strides: str = "") -> Iterator[Question]:
    for stages in STAGES:
        moves = strides or f"c{'+' * (3 * stages + 1)}0c{'-' * (2 * stages + 1)}++"
        yield Question(f"s{stages}", (role, stages, moves), ring_states(stages, FIRST_PHASES[role], moves))


STATE_CASES = [
    *(
        QuestionCase(states_after, role, "PipelineState", HostQuestions, partial(state_questions, role))
        for role in FIRST_PHASES
    ),
    QuestionCase(
        states_after,
        "strides",
        "PipelineState",
        HostQuestions,
        partial(state_questions, "Producer", "3+31245-67893398"),
        since=("4.8.0", "PipelineState.advance(count)"),
    ),
]
