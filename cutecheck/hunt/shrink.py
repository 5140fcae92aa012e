"""Hypothesis makes a failing row of choices shorter and smaller."""

import contextlib
import tempfile
import time
from collections.abc import Callable

from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.database import InMemoryExampleDatabase

from cutecheck.hunt.choices import Choices

BYTE = st.integers(0, 255)


class StillFailsError(Exception):
    pass


class OutOfTime(BaseException):
    """Hypothesis would take an Exception for another failure, and go on."""


def shrink(start: list[int], fails: Callable[[Choices], bool], seconds: float) -> None:
    """Offers `fails` ever simpler choices. It is for `fails` to keep the simplest that it said yes to."""
    deadline = time.monotonic() + seconds

    @settings(
        database=InMemoryExampleDatabase(),
        phases=[Phase.reuse, Phase.shrink],
        deadline=None,
        derandomize=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(st.data())
    def holds(data: st.DataObject) -> None:
        failed = fails(Choices(lambda: data.draw(BYTE)))
        if time.monotonic() > deadline:  # only now, or hypothesis would find the draws inconsistent
            raise OutOfTime
        if failed:
            raise StillFailsError

    with tempfile.TemporaryDirectory() as home, contextlib.suppress(OutOfTime, StillFailsError):
        set_hypothesis_home_dir(home)
        # Fuzzing is the public way to put a failure of our own finding in the database.
        with contextlib.suppress(StillFailsError):
            holds.hypothesis.fuzz_one_input(bytes(start))  # type: ignore[attr-defined]
        holds()
