"""The words that end a run in the terminal are true of it."""

import pytest
from support.sample_results import H200, case, run

from cutecheck.results.report.summary import summary_lines


@pytest.mark.parametrize(("depth", "device"), [("run", "GPU"), ("host", "CPU"), ("other", "CPU")])
def test_values_are_said_to_be_from_where_they_were_computed(depth, device):
    lines = summary_lines(run(case("a", depth=depth, gpu=H200, compared=8)))
    assert [line for line in lines if "values" in line] == [
        f"8 values from the {device} were compared with the reference."
    ]


@pytest.mark.parametrize("stopped", [True, False])
def test_lost_tests_are_listed_and_those_that_a_stop_left_are_only_counted(stopped):
    lines = list(summary_lines(run(case("a", "failed"), complete=False, missing=["b"], stopped=stopped)))
    assert ("  b" in lines) != stopped and ("1 not reached" in lines[-1]) == stopped


def test_a_card_that_stands_in_for_an_earlier_one_is_named_with_it():
    results = run(case("a"))
    results.environment.target, results.environment.gpus = "sm_80", [H200]
    assert f"as on a card for sm_80, launching its PTX on {H200}" in next(summary_lines(results))
