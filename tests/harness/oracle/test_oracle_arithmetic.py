"""The oracle's arithmetic, against the rule in docs/arithmetic.md worked in exact fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest

from cutecheck.check.mismatch import beyond_bound
from cutecheck.oracle import instruction, multiply_accumulate
from cutecheck.oracle.arithmetic import reference_and_bound
from cutecheck.oracle.cards import A100, ADA, B200, HOPPER, arithmetic_of
from cutecheck.oracle.data import FLOAT_KINDS, distinct_bits, float_operands, integer_rounds
from cutecheck.oracle.formats import FORMATS, bits, decode
from cutecheck.oracle.instructions import dsl_mmas, every_mma

F16, FP8 = "wgmma.m64n8k16.f32.f16.f16", "wgmma.m64n8k32.f32.e4m3.e5m2"
BF16, TF32 = "mma.m16n8k16.f32.bf16.bf16", "mma.m16n8k8.f32.tf32.tf32"
ONE_BLOCK = {F16: (25, 23), BF16: (25, 23), TF32: (25, 23), FP8: (13, 13)}  # F, and the bits kept


def dot(name, a, b, c=0.0, **card):
    mma = instruction(name)
    row, column = (np.pad(np.array(x, float), (0, mma.k - len(x))) for x in (a, b))
    types, operands = (mma.a, mma.b, mma.accumulator), (row[None], column[:, None], np.array([[c]], float))
    encoded = (FORMATS[x].encode(y) for x, y in zip(types, operands, strict=True))
    return multiply_accumulate(mma, *encoded, **card)[0, 0]


def random_operands(mma, kind, rows):
    shapes = ((rows, mma.k), (mma.k, 8), (rows, 8))
    return float_operands(np.random.default_rng(1), kind, (mma.a, mma.b, mma.accumulator), shapes)


def exponent(value, name):
    return max(math.frexp(value)[1] - 1, FORMATS[name].min_exponent)


def cut(value, power):
    return math.trunc(value / Fraction(2) ** power) * Fraction(2) ** power


def by_the_rule(mma, row, column, c):
    aligned, kept = ONE_BLOCK[mma.name]
    pairs = zip(row, column, strict=True)
    terms = [(Fraction(x) * Fraction(y), exponent(x, mma.a) + exponent(y, mma.b)) for x, y in pairs]
    terms.append((Fraction(c), exponent(c, "f32")))
    largest = max([-133, *(power for term, power in terms if term)])
    total = sum(cut(term, largest - aligned) for term, _ in terms)
    return float(cut(total, exponent(total, "f32") - kept))


@pytest.mark.parametrize("kind", ["normal", "wide", "subnormal"])
@pytest.mark.parametrize("name", ONE_BLOCK)
def test_it_equals_the_rule_in_fractions(name, kind):
    mma = instruction(name)
    a, b, c = random_operands(mma, kind, rows=6)
    x, y = decode(mma.a, a), decode(mma.b, b)
    right = [[by_the_rule(mma, x[i], y[:, j], float(c[i, j])) for j in range(8)] for i in range(6)]
    assert multiply_accumulate(mma, a, b, c).tolist() == right


@pytest.mark.parametrize(
    ("name", "a", "b", "c", "right"),
    [
        (FP8, [0], [0], 1 + 2**-14, 1),
        ("mma.m16n8k32.f32.e4m3.e4m3", [0], [0], 1 + 2**-14, 1 + 2**-14),
        (BF16, [2**-25] * 4, [1] * 4, 1, 1 + 2**-23),
        (BF16, [2**-26] * 16, [1] * 16, 1, 1),
        (BF16, [2**127, 2**127], [4, -4], 1, 0),
        (BF16, [2**127, 2**127], [1, 1], 0, math.inf),
        (TF32, [1 + 2**-10 + 2**-11], [1], 0, 1 + 2**-10),
        ("mma.m16n8k16.f16.f16.f16", [3 * 2**-11], [1], 1, 1 + 2**-9),
        ("wgmma.m64n8k32.s32.s8.u8", [-100], [200], -(2**31) + 5, -(2**31)),
        ("mma.m16n8k32.s32.s8.u8", [-100], [200], -(2**31) + 5, 2**31 - 19995),
        ("mma.m16n8k16.s32.s8.s8", [1], [1], 2**31 - 1, -(2**31)),
        ("mma.m16n8k16.s32.s8.s8", [-3], [5], 1, -14),
    ],
)
def test_a_probe(name, a, b, c, right):
    assert dot(name, a, b, c) == right


@pytest.mark.parametrize(("card", "right"), [(A100, 0), (ADA, 0), (HOPPER, 2**-23), (B200, 2**-23)])
@pytest.mark.parametrize("name", [BF16, TF32])
def test_small_products_in_both_halves_of_k_add_up_only_in_one_block(name, card, right):
    half = [2**-24] + [0] * (instruction(name).k // 2 - 1)
    assert dot(name, half * 2, [1] * 2 * len(half), 1, card=card) == 1 + right


def test_hopper_has_a_rule_for_every_float_instruction_that_it_runs():
    floats = [mma for mma in every_mma().values() if mma.accumulator in ("f16", "f32")]
    on_hopper = [mma for mma in floats if mma.needs in ("sm_80", "sm_89", "sm_90", "sm_90a")]
    assert on_hopper and [mma.name for mma in on_hopper if not arithmetic_of(mma, HOPPER)] == []


@pytest.mark.parametrize(
    ("name", "card"), [(BF16, (8, 6)), (F16, B200), ("mma.m16n8k16.f32.e4m3.e4m3", B200)]
)
def test_a_rule_that_is_not_known_is_not_guessed(name, card):
    with pytest.raises(ValueError, match=f"no arithmetic for {name} on compute capability"):
        dot(name, [1], [1], card=card)


def test_zero_is_positive_and_there_is_one_nan():
    results = [dot(F16, [-0.0], [1], -0.0), dot(F16, [0], [math.inf]), dot(F16, [math.inf], [1], -math.inf)]
    assert bits(np.array(results)).tolist() == [0, 0x7FFFFFFF, 0x7FFFFFFF]


def test_operands_of_another_type_or_shape_are_refused():
    a, c = np.ones((16, 16), np.float16), np.ones((16, 16), np.float32)
    with pytest.raises(ValueError, match="as float16, not as float32"):
        multiply_accumulate(instruction(F16), c, a, c)
    with pytest.raises(ValueError, match="no product"):
        multiply_accumulate(instruction(F16), a, a, c[:1])
    with pytest.raises(ValueError, match="no product"):
        multiply_accumulate(instruction(F16), a, a[0], c)
    with pytest.raises(ValueError, match="not a list"):
        multiply_accumulate(instruction(F16), a, a.tolist(), c)
    with pytest.raises(ValueError, match=r"what instruction\(name\) returns"):
        multiply_accumulate(F16, a, a, c)


@pytest.mark.parametrize("kind", FLOAT_KINDS)
@pytest.mark.parametrize("name", [*ONE_BLOCK, "mma.m16n8k16.f16.f16.f16", "mma.m16n8k32.f16.e5m2.e5m2"])
def test_hopper_is_within_the_bound_for_other_gpus(name, kind):
    mma = instruction(name)
    operands = random_operands(mma, kind, rows=256)
    assert not beyond_bound(multiply_accumulate(mma, *operands), *reference_and_bound(mma, *operands)).any()


@pytest.mark.parametrize("kind", FLOAT_KINDS)
@pytest.mark.parametrize("card", [A100, ADA, B200])
def test_the_other_cards_rules_are_within_the_bound(card, kind):
    for mma in [mma for mma in dsl_mmas("mma") if arithmetic_of(mma, card)]:
        operands = random_operands(mma, kind, rows=64)
        got = multiply_accumulate(mma, *operands, card=card)
        assert not beyond_bound(got, *reference_and_bound(mma, *operands)).any(), mma.name


def test_the_bound_does_not_admit_a_missing_product():
    a, b, c = random_operands(instruction(F16), "normal", rows=64)
    reference, bound = reference_and_bound(instruction(F16), a, b, c)
    a[:, 3] = 0
    assert beyond_bound(multiply_accumulate(instruction(F16), a, b, c), reference, bound).mean() > 0.95


@pytest.mark.parametrize("dtype", ["f16", "e5m2", "u8"])
def test_any_two_integers_differ_in_some_round(dtype):
    rounds = list(
        integer_rounds(np.random.default_rng(0), [dtype] * 2, [(64, 128), (128, 8)], 128, limit=2048)
    )
    for operand in zip(*rounds, strict=True):
        histories = np.stack(operand).astype(float).reshape(len(rounds), -1).T
        assert len(np.unique(histories, axis=0)) == len(histories) and histories.all()
    assert all((np.abs(a.astype(float)) @ np.abs(b.astype(float))).max() <= 2048 for a, b in rounds)


def test_a_copy_gets_distinct_finite_values():
    values = distinct_bits(np.random.default_rng(0), "f16", (100, 100))
    assert len(np.unique(values)) == values.size and np.isfinite(values).all()
