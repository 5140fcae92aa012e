"""Files that real runs wrote. Each must open, whole, in every later release: never edit them."""

import json
from pathlib import Path

import pytest

from cutecheck.results.compare import compare
from cutecheck.results.record import SCHEMA, load
from cutecheck.results.report import write_outputs

STORED = Path(__file__).parents[1] / "stored"


def holds_all_of(new, old):
    """A later release may add fields."""
    if isinstance(old, dict):
        return all(key in new and holds_all_of(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds_all_of, new, old)) if isinstance(old, list) else new == old


@pytest.mark.parametrize(
    ("name", "card"),
    [("schema1-run", "NVIDIA H100"), ("schema1-bench", "NVIDIA H100"), ("schema2-target", "sm_100a")],
)
def test_a_stored_file_opens_whole(name, card, tmp_path):
    write_outputs(load(STORED / f"{name}.json"), tmp_path)
    new, old = (json.loads(path.read_text()) for path in (tmp_path / "results.json", STORED / f"{name}.json"))
    assert holds_all_of(new, old | {"schema": SCHEMA})
    assert card in (tmp_path / "report.html").read_text()


def test_a_stored_benchmark_still_shows_a_kernel_with_too_few_stages():
    usual, slowed = (load(STORED / f"schema1-{name}.json") for name in ("bench", "bench-two-stages"))
    assert compare(usual, slowed).verdict == "REGRESSED: 18 slower shapes."
    assert not compare(usual, usual).regressed
