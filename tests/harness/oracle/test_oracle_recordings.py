"""The oracle's rules for the A100, Ada and B200, against a sample of what those cards really gave."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from cutecheck.oracle import cards, instruction, multiply_accumulate
from cutecheck.oracle.cards import A100, ADA, ARITHMETIC, B200, HOPPER, Rule, arithmetic_of
from cutecheck.oracle.formats import FORMATS, bits
from cutecheck.oracle.instructions import Mma

SAMPLE = tomllib.loads(Path(__file__).with_name("recorded_sums.toml").read_text())


def floats(words):
    return np.array([int(word.ljust(8, "0"), 16) for word in words.split()], np.uint32).view(np.float32)


def exactly(name, values):
    encoded = FORMATS[name].encode(values)
    assert np.array_equal(encoded.astype(np.float32), values)
    return encoded


@dataclass
class Recording:
    """Row i of A, row i of B and C[i] gave D[i]."""

    card: tuple[int, int]
    mma: Mma
    a: np.ndarray
    b: np.ndarray
    c: np.ndarray
    d: np.ndarray

    def __str__(self):
        return f"{self.card[0]}.{self.card[1]}-{self.mma.name}"

    @property
    def rule(self):
        return arithmetic_of(self.mma, self.card).rule

    def misses(self, card):
        sums = multiply_accumulate(self.mma, self.a, self.b.T, np.diag(self.c), card=card).diagonal()
        return np.count_nonzero(bits(sums) != bits(self.d))

    def misses_by(self, rule):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(cards, "ARITHMETIC", [replace(arithmetic_of(self.mma, self.card), rule=rule)])
            return self.misses(self.card)


def recordings(card, inputs, k, c, d, files):
    c, factors = floats(c), SAMPLE["factors"][inputs]
    a, b = (np.array([floats(line)[:k] for line in factors[x].splitlines()[-len(c) :]]) for x in "ab")
    for accumulator, sums in d.items():
        mma = instruction(f"mma.m16n8k{k}.{accumulator}.{inputs}.{inputs}")
        operands = exactly(inputs, a), exactly(inputs, b), FORMATS[accumulator].encode(c)
        yield Recording(tuple(card), mma, *operands, exactly(accumulator, floats(sums)))


RECORDINGS = [recording for entry in SAMPLE["sets"] for recording in recordings(**entry)]
NATIVE = [x for x in RECORDINGS if not x.rule.widened]


@pytest.mark.parametrize("recording", RECORDINGS, ids=str)
def test_no_output_differs(recording):
    assert recording.misses(recording.card) == 0


def test_every_type_that_is_exact_on_another_card_is_recorded():
    claimed = {(row.card, name) for row in ARITHMETIC if row.card != HOPPER for name in row.inputs}
    assert claimed == {(x.card, x.mma.a) for x in RECORDINGS}


def test_the_docs_count_the_outputs():
    counts = [sum(len(x.d) for x in RECORDINGS if x.card == card) for card in (A100, ADA, B200)]
    docs = (Path(__file__).parents[3] / "docs/arithmetic.md").read_text()
    assert "{} outputs of the A100, {} of Ada and {} of the B200".format(*counts) in docs


@pytest.mark.parametrize("recording", NATIVE, ids=str)
def test_a_shorter_block_does_not_fit(recording):
    assert recording.misses_by(replace(recording.rule, block=min(recording.rule.block, recording.mma.k) // 2))


@pytest.mark.parametrize("recording", [x for x in NATIVE if x.mma.k > x.rule.block], ids=str)
def test_a_longer_block_does_not_fit(recording):
    assert recording.misses_by(replace(recording.rule, block=2 * recording.rule.block))


@pytest.mark.parametrize("step", [-1, 1])
@pytest.mark.parametrize("field", ["aligned_bits", "kept_bits"])
@pytest.mark.parametrize("recording", [x for x in NATIVE if x.mma.accumulator == "f32"], ids=str)
def test_one_bit_more_or_less_does_not_fit(recording, field, step):
    """Rounding to f16 hides so small a change."""
    assert recording.misses_by(replace(recording.rule, **{field: getattr(recording.rule, field) + step}))


@pytest.mark.parametrize(
    "recording", [x for x in RECORDINGS if x.card != B200 and x.mma.types != "f16.f16.f16"], ids=str
)
def test_hoppers_rule_does_not_fit_an_earlier_card(recording):
    assert recording.misses(HOPPER)


@pytest.mark.parametrize("rule", [Rule(32, 25), Rule(16, 25), Rule(16, 13, 13), Rule(32, 13, 13)], ids=str)
@pytest.mark.parametrize("recording", [x for x in RECORDINGS if x.rule.widened], ids=str)
def test_no_native_rule_fits_the_b200s_fp8(recording, rule):
    assert recording.misses_by(rule)
