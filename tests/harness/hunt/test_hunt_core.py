"""The hunt's order of cases, its forks, its shrinker, and how it tells findings apart."""

import os
import signal
import time
from collections import Counter
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from cutecheck.check.case import Case
from cutecheck.check.claim import Check, Evidence, ExpectedBug, Part
from cutecheck.check.workbench import Workbench
from cutecheck.hunt import work
from cutecheck.hunt.choices import Choices, RandomChoices
from cutecheck.hunt.findings import REJECTED, Failure, Outcome, Signature, Tally
from cutecheck.hunt.forks import judged
from cutecheck.hunt.method import Method, by_checks
from cutecheck.hunt.refusals import refused_more
from cutecheck.hunt.shrink import Drawn, shrink
from cutecheck.hunt.stream import Stream
from cutecheck.hunt.subjects import SUBJECTS, Subject
from cutecheck.hunt.triage import MOST_ALIKE, Triage

RIGHT = Outcome("right")


class Numbers(tuple):
    id = property(repr)


def outcomes(cases, batch=1):
    """Each case is a function to call."""
    method = Method((), None, lambda some: [case() or RIGHT for case in some], batch, seconds_to_hang=1)
    return [outcome for some in judged(method, cases) for outcome in some]


def refuse(*arguments):
    raise ValueError("not today")


def shrunk(method, start, fails):
    def first_failing(cases):
        return next((place for place, case in enumerate(cases) if fails(case)), None)

    return shrink(method, "", start, first_failing, seconds=60)


def failure(*traits, wording="wrong value"):
    return Failure("op", 0, "id", Outcome("wrong"), Signature("s", "wrong", wording, frozenset(traits)))


def triaged(failures):
    """Each is the traits before and after shrinking. Gives the findings, and the count of shrinks."""
    triage, shrinks = Triage(), 0
    for before, after in failures:
        if found := triage.admit(failure(*before), has_time=True):
            triage.is_news(found, failure(*after))
            shrinks += 1
    return ["".join(sorted(found.failure.signature.traits)) for found in triage.found], shrinks


@pytest.mark.parametrize("subject", SUBJECTS.values(), ids=SUBJECTS)
def test_a_case_comes_from_the_seed_and_its_index_and_again_from_its_choices(subject):
    def ids(seed, indices):
        return {index: subject.case(seed, index)[0].id for index in indices}

    assert ids(3, range(20)) == ids(3, reversed(range(20))) != ids(4, range(20))
    for index in range(20):
        case, made = subject.case(3, index)
        assert subject.method.draw(Choices(made), subject.operation(index)).id == case.id


def test_turns_are_whole_batches_and_what_one_left_is_tried_first():
    stream = Stream(SUBJECTS["algebra"], batch=5, first_turn=10)
    first, second = stream.take(10), stream.take(7)
    stream.unfinished += [second[5:], first[5:]]
    assert [stream.take(1) for _ in range(3)] == [range(5, 10), range(15, 20), range(20, 25)]


def test_a_drawn_pipeline_compiles():
    assert "wgmma.mma_async" in Workbench().build(SUBJECTS["pipeline"].case(0, 1)[0]).ptx


@pytest.mark.parametrize(
    ("trouble", "outcome", "batch"),
    [
        (lambda: (os.write(2, b"last words"), os.abort()), Outcome("crash", "SIGABRT: last words"), 1),
        (lambda: (os.write(2, b"last words"), os.abort()), Outcome("crash", "SIGABRT: last words"), 5),
        (lambda: os._exit(0), Outcome("crash", "exit status 0"), 4),
        (lambda: time.sleep(60), Outcome("hang", "no answer in 1 s"), 1),
        (lambda: signal.raise_signal(signal.SIGPROF), Outcome("hang", "a loop never ends"), 5),
        (refuse, Outcome("refused", "ValueError: not today"), 5),
    ],
)
def test_trouble_is_laid_to_its_own_case(trouble, outcome, batch):
    noisy = [lambda: os.write(2, b"noise") * 0] * 3
    assert outcomes([*noisy, trouble, *noisy], batch) == [*[RIGHT] * 3, outcome, *[RIGHT] * 3]


def test_a_crash_that_takes_two_cases_is_not_lost():
    method = Method((), None, lambda some: os.abort() if len(some) > 1 else [RIGHT], batch=2)
    assert [[x.kind for x in some] for some in judged(method, [1, 2])] == [["crash", "right"]]


def test_a_fault_of_the_hunt_is_not_blamed_on_the_dsl():
    with pytest.raises(RuntimeError, match="AttributeError"):
        list(judged(Method((), None), ["no case"]))


@pytest.mark.parametrize(("refusal", "kinds"), [("refused", set()), (REJECTED, {"rejected"})])
def test_a_subject_says_whether_a_refusal_is_a_finding(monkeypatch, refusal, kinds):
    monkeypatch.setattr(Subject, "method", Method(("op",), lambda choices, operation: Numbers(), refuse))
    monkeypatch.setitem(SUBJECTS, "mine", Subject("mine", "", 1, 1, refusal=refusal))
    tally, failures = work.search("mine", 1, range(3), 60, [])
    assert {x.outcome.kind for x in failures} == kinds and tally.tried == tally.refused + tally.failed


def test_any_kind_of_check_is_walked_and_a_known_part_hides_no_other():
    @dataclass(frozen=True)
    class Parts(Check):
        depth = "layout"
        script = None
        parts: tuple = ()

        def attempt(self, workbench):
            return Evidence(1, parts=self.parts)

    known, new = Part("a", "off by one", [ExpectedBug("old", "off by")]), Part("b", "lost")
    case = SimpleNamespace(id="id", api=(), needs=Case.needs.fget(None))
    case.checks = lambda: [Parts(case), Parts(case, (known, new))]
    assert by_checks([case]) == [Outcome("wrong", "lost", check=1, data="b")]
    case.checks = lambda: [Parts(case, (known,))]
    assert by_checks([case])[0].bugs == ("old",)


def test_a_long_row_of_wide_choices_shrinks_to_the_edge():
    def draw(choices, operation):
        return Numbers(choices.several(lambda: choices.below(2**64), 0.9999, 1500))

    choices = RandomChoices(1)
    start = Drawn(draw(choices, ""), choices.made)
    assert len(start.row) > 2000 and any(number % 2 for number in start.case)
    assert shrunk(Method((), draw), start, lambda case: sum(x > 2**63 for x in case) > 1) == (2**63 + 1,) * 2


def test_a_subject_can_bring_its_own_shrinker():
    method = Method((), None, simpler=lambda x: (Numbers(x[:at] + x[at + 1 :]) for at in range(len(x))))
    assert shrunk(method, Drawn(Numbers(range(99))), lambda case: 7 in case and 61 in case) == (7, 61)


def test_one_bug_is_one_finding_and_few_shrinks():
    findings, shrinks = triaged([("abc", "a"), ("ab", "ab"), ("ad", "a")] * 400)
    assert findings == ["a"] and shrinks < 8


def test_a_second_bug_shows_at_once_if_its_case_is_unlike_the_first_and_soon_if_not():
    assert triaged([("abc", "a"), ("bc", "b")])[0] == ["a", "b"]
    assert triaged([("abc", "a"), *[("abc", "b")] * 4])[0] == ["a", "b"]


def test_another_symptom_is_another_finding_even_with_no_time_left():
    triage = Triage()
    assert all(triage.admit(failure("a", wording=words), has_time=False) for words in ("lost", "twice"))


def test_a_bug_with_many_faces_does_not_flood():
    assert len(triaged([(face, face) for face in "abcdefgh"])[0]) == MOST_ALIKE


@pytest.mark.parametrize(
    ("before", "now", "is_more"),
    [
        ((50, 1000), (150, 1000), True),
        ((50, 1000), (70, 1000), False),
        ((0, 9000), (1, 3), False),
        ((0, 0), (9, 9), False),
    ],
)
def test_more_refusals_count_only_beyond_chance(before, now, is_more):
    old, new = (
        {"s": Tally(tried=Counter(op=tried), refused=Counter(op=refused))} for refused, tried in (before, now)
    )
    assert bool(refused_more(old, new)) == is_more
