"""A pipeline's state, moved step by step on the CPU."""

import ctypes
import functools
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass import pipeline
from cutlass.cute.runtime import make_ptr

STATE_MOVES = "+-0c"  # advance, reverse, reset the count, and advance a clone. Other digits are strides.


@cute.jit
def move_state(
    role: cutlass.Constexpr, strides: cutlass.Constexpr, words: cute.Pointer, moves: cutlass.Int32
) -> None:
    """Each row has a move, and is given the index, phase and count after it. It does so for 1 to 8 stages."""
    mRows = cute.make_tensor(words, cute.make_layout((4, moves, 8)))
    for stages in cutlass.range_constexpr(1, 9):
        state = pipeline.make_pipeline_state(pipeline.PipelineUserType[role], stages)
        for step in range(moves):
            row = mRows[None, step, stages - 1]
            if row[0] == ord("+"):
                state.advance()
            elif row[0] == ord("-"):
                state.reverse()
            elif row[0] == ord("0"):
                state.reset_count()
            elif row[0] == ord("c"):
                state.clone().advance()
            elif cutlass.const_expr(strides):
                if row[0] == ord("3"):
                    state.advance(3)
                else:
                    state.advance(row[0] - ord("0"))
            kept = state.clone()
            row[1], row[2], row[3] = kept.index, kept.phase, kept.count


@functools.cache
def compiled_moves(role: str, strides: bool) -> Any:
    return cute.compile(move_state, role, strides, make_ptr(cutlass.Int32, 0), 0)


def states_after(role: str, stages: int, moves: str) -> list[tuple[int, ...]]:
    """The index, phase and count after each move: see STATE_MOVES."""
    words = (ctypes.c_int32 * (4 * len(moves) * 8))()
    words[::4] = [ord(move) for move in moves * 8]
    function = compiled_moves(role, not set(moves) <= set(STATE_MOVES))
    function(make_ptr(cutlass.Int32, ctypes.addressof(words)), len(moves))
    rows = range((stages - 1) * len(moves), stages * len(moves))
    return [tuple(words[4 * row + 1 : 4 * row + 4]) for row in rows]
